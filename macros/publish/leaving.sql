{#-
    Where readers get a view of versions, dbt would take that for a model that was a view, and start an incremental model from nothing.
    So such a model's first build after it has left the gate makes the view a table. Each helper that its SQL may call comes here.
-#}
{% macro hand_back(node) %}
    {% if node.get('resource_type') != 'model' or node.config.materialized != 'incremental' or dbt_gate.is_gated(node) %}{{ return(none) }}{% endif %}
    {% if not dbt_gate.has_engine() or not dbt_gate.engine().get('publishes_views') or not dbt_gate.is_building() %}{{ return(none) }}{% endif %}

    {% set table, existing = this.incorporate(type='table'), load_relation(this) %}
    {% set copy = table.incorporate(path={'identifier': dbt_gate.fitted(this.identifier, '__gate_left')}) %}
    {% if existing and existing.is_view and dbt_gate.is_ledger_seal(dbt_gate.relation_at(this).seal) %}
        {% call statement('dbt_gate_hand_back') %}drop table if exists {{ copy }}{% endcall %}
        {% call statement('dbt_gate_hand_back') %}{{ create_table_as(false, copy, 'select * from ' ~ this) }}{% endcall %}
        {% do adapter.drop_relation(existing) %}
    {% elif existing or not load_relation(copy) %}
        {{ return(none) }}
    {% endif %}
    {#- A kill just before this leaves the copy alone, and the next build goes on from here. -#}
    {% do adapter.rename_relation(copy, table) %}
    {% do adapter.cache_added(table) %}
{% endmacro %}
