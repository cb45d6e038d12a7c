{#- dbt's own statement for a view, where that replaces one. -#}
{% macro replace_view_sql(relation, select) %}{{ return(adapter.dispatch('replace_view_sql', 'dbt_gate')(relation, select)) }}{% endmacro %}

{% macro default__replace_view_sql(relation, select) %}{{ return(get_create_view_as_sql(relation, select) | trim | trim(';')) }}{% endmacro %}

{% macro plain_view_sql(relation, select) -%}
create or replace view {{ relation }} as
{{ select | trim }}
{% endmacro %}


{% macro replace_next_version_sql(view, select) %}{{ return(adapter.dispatch('replace_next_version_sql', 'dbt_gate')(view, select)) }}{% endmacro %}

{% macro default__replace_next_version_sql(view, select) %}{{ return(dbt_gate.plain_view_sql(view, select)) }}{% endmacro %}


{#- The relations outside the gate schema that would go with these. -#}
{% macro readers_to_drop(relations) %}{{ return(adapter.dispatch('readers_to_drop', 'dbt_gate')(relations)) }}{% endmacro %}

{% macro default__readers_to_drop(relations) %}{{ return([]) }}{% endmacro %}


{#- Free the names of the tables under a next version, by `run_soon`. Gives those that can be dropped only once it is replaced. -#}
{% macro make_way(build, tables) %}{{ return(adapter.dispatch('make_way', 'dbt_gate')(build, tables)) }}{% endmacro %}

{% macro default__make_way(build, tables) %}
    {% for table in tables %}
        {% do adapter.cache_dropped(table) %}
        {% do dbt_gate.drop_own_table(build, table) %}
    {% endfor %}
    {{ return([]) }}
{% endmacro %}
