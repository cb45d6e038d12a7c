{% macro postgres__hex_number(sql) -%}
    cast(cast('x' || lpad({{ sql }}, 16, '0') as bit(64)) as bigint)
{%- endmacro %}
