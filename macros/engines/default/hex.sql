{#- Up to eight hexadecimal digits as a number. Standard SQL has no such function, so this is the commonest spelling. -#}
{% macro hex_number(sql) %}{{ return(adapter.dispatch('hex_number', 'dbt_gate')(sql)) }}{% endmacro %}

{% macro default__hex_number(sql) -%}
    cast(conv({{ sql }}, 16, 10) as {{ dbt.type_bigint() }})
{%- endmacro %}
