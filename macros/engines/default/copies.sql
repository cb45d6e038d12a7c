{#- To end a `from`: a join that gives each row `count` times. -#}
{% macro for_each_copy(count) %}{{ return(adapter.dispatch('for_each_copy', 'dbt_gate')(count)) }}{% endmacro %}

{% macro default__for_each_copy(count) -%}
cross join lateral generate_series(1, {{ count }}) as _gate_copies
{%- endmacro %}
