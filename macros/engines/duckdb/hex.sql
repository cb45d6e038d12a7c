{% macro duckdb__hex_number(sql) -%}
    try_cast('0x' || {{ sql }} as bigint)
{%- endmacro %}
