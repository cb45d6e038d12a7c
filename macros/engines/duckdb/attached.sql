{#-
    DuckDB lets a transaction write one database, and the gate schema is in the target's. So the build of a model in an
    attached one commits each time that it moves between the two. Its stamp goes first and comes last, so nothing trusts a part of it.
-#}
{% macro duckdb__write_beside(relation) %}
    {% set database = relation.database | lower %}
    {% if this.database | lower == target.database | lower or database == 'temp' %}{{ return(none) }}{% endif %}
    {% set writing = dbt_gate.shared().setdefault('writing', {}) %}
    {% if writing.get(model.unique_id, database) != database %}
        {% call statement('dbt_gate_begin') %}select 1{% endcall %}
        {% do adapter.commit() %}
        {% call statement('dbt_gate_begin') %}select 1{% endcall %}
    {% endif %}
    {% do writing.update({model.unique_id: database}) %}
{% endmacro %}


{#- Until the enforcer has replayed its journal, the ledger is ahead of the tables, and a build would read the wrong history. -#}
{% macro duckdb__create_gate_schema(schema) %}
    {% if dbt_gate.table_exists(dbt_gate.gate_table('gate_journal')) or dbt_gate.table_exists(dbt_gate.old_journal()) %}
        {% do dbt_gate.refuse(['A change to an attached database was cut short. ' ~ dbt_gate.command('status') ~ ' finishes it. Then build again.']) %}
    {% endif %}
    {% do dbt_gate.default__create_gate_schema(schema) %}
{% endmacro %}
