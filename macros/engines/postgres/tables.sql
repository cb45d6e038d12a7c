{#- A column's `type` is never a domain. -#}
{% macro postgres__erasable_list(columns) -%}
    {% for column in columns %}cast({{ column.sql }} as {{ column.type }}) as {{ column.sql }}{{ ', ' if not loop.last }}{% endfor %}
{%- endmacro %}


{#- As in dbt's own table: the drop cascades to child views, and holding their locks until the commit invites deadlocks. -#}
{% macro postgres__swap_in(table, target_relation, existing_relation) %}
    {% set leftovers = [] %}
    {% if existing_relation %}
        {% set backup = existing_relation.incorporate(path={'identifier': dbt_gate.fitted(existing_relation.identifier, '__gate_old')}) %}
        {% do drop_relation_if_exists(load_cached_relation(backup)) %}
        {% do adapter.rename_relation(existing_relation, backup) %}
        {% do leftovers.append(backup) %}
    {% endif %}
    {% do adapter.rename_relation(table, target_relation) %}
    {{ return(leftovers) }}
{% endmacro %}


{#- dbt-postgres leaves BEGIN to the driver, which sends none on a connection that dbt has committed on. A second one only warns. -#}
{% macro postgres__begin_transaction() %}
    {% call statement('begin') %}begin{% endcall %}
{% endmacro %}


{#- Under `autocommit: true` dbt-postgres sends no COMMIT, and the build would be rolled back when its connection closes. -#}
{% macro postgres__commit_transaction() %}
    {% if target.get('autocommit') %}
        {% call statement('commit') %}commit{% endcall %}
    {% endif %}
    {% do adapter.commit() %}
{% endmacro %}


{#- Change a setting for the rest of a test. Under `autocommit: true` a test has no transaction, and its connection ends with it. -#}
{% macro postgres_set_for_test(setting) %}
    {% do run_query('set ' ~ ('session ' if target.get('autocommit') else 'local ') ~ setting) %}
{% endmacro %}
