{% macro snowflake__hex_number(sql) -%}
    try_to_number({{ sql }}, 'XXXXXXXX')
{%- endmacro %}
