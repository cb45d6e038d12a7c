{% macro duckdb__key_digest(values) -%}
    hash({{ values | join(', ') }})
{%- endmacro %}
