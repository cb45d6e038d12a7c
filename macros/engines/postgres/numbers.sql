{% macro postgres__exact(sql, scale) -%}
    cast({{ sql }} as numeric)
{%- endmacro %}


{#- It has no `try_cast`, and evaluates no branch of a CASE for a row that does not take it. -#}
{% macro postgres__exact_or_null(text) %}{{ return(dbt_gate.exact(text)) }}{% endmacro %}


{% macro postgres__number_text(sql) -%}
    cast(trim_scale({{ sql }}) as text)
{%- endmacro %}


{% macro postgres__figure(sql) -%}
    to_char({{ sql }}, 'FM999,999,999,999,999,990')
{%- endmacro %}
