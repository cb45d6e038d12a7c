{% macro spark__digest_of(values) -%}
    xxhash64({{ values | join(', ') }})
{%- endmacro %}
