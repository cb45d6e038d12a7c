{#-
    What has a relation's name: {kind, seal}. `kind` is table, view, materialized view or none.
    A seal says whose a table is. It is kept where a dump and restore keeps it, and another table of the same name would not.
-#}
{% macro occupant_of(relation) %}{{ return(adapter.dispatch('occupant_of', 'dbt_gate')(relation)) }}{% endmacro %}

{% macro default__occupant_of(relation) %}
    {% set found = adapter.get_relation(relation.database, relation.schema, relation.identifier) %}
    {{ return({'kind': none if found is none else 'table' if found.is_table else 'view', 'seal': none}) }}
{% endmacro %}


{#- An empty table with a seal. -#}
{% macro create_sealed_sql(relation, columns, seal) %}
    {{ return(adapter.dispatch('create_sealed_sql', 'dbt_gate')(relation, columns, seal)) }}
{% endmacro %}

{% macro default__create_sealed_sql(relation, columns, seal) -%}
create table {{ relation }} ({{ dbt_gate.column_definitions(columns) }})
{%- endmacro %}

{% macro column_definitions(columns) -%}
    {% for column in columns %}{{ column.sql }} {{ column.type }}{{ ', ' if not loop.last }}{% endfor %}
{%- endmacro %}


{#- Give an empty table the columns that it lacks. It loses none, since views may read them. -#}
{% macro widen_placeholder(build, relation, columns) %}
    {{ return(adapter.dispatch('widen_placeholder', 'dbt_gate')(build, relation, columns)) }}
{% endmacro %}

{% macro default__widen_placeholder(build, relation, columns) %}
    {% set present = dbt_gate.columns_of(relation) | map(attribute='name') | map('lower') | list %}
    {% for column in columns if column.name | lower not in present %}
        {% do dbt_gate.step(build, 'A new column for the empty table', 'alter table ' ~ relation ~ ' add column ' ~ dbt_gate.column_definitions([column])) %}
    {% endfor %}
{% endmacro %}


{#- Free the names of a model's batch and next version. Returns the relations to drop after the commit. -#}
{% macro clear_for_batch(node, batch, view) %}
    {% do adapter.cache_dropped(batch) %}
    {{ return(adapter.dispatch('clear_for_batch', 'dbt_gate')(node, batch, view)) }}
{% endmacro %}

{% macro default__clear_for_batch(node, batch, view) %}
    {% call statement('dbt_gate_drop') %}drop view if exists {{ view }}{% endcall %}
    {% do dbt_gate.drop_own_table(batch) %}
    {{ return([]) }}
{% endmacro %}


{#- A published value in a column's new type. A guard holds the publish if one would be lost. -#}
{% macro converted(old, new) %}{{ return(adapter.dispatch('converted', 'dbt_gate')(old, new)) }}{% endmacro %}

{% macro default__converted(old, new) -%}
    try_cast({{ old.sql }} as {{ new.type }})
{%- endmacro %}
