{% macro spark__key_digest(key) -%}
    xxhash64({{ dbt_gate.comparables(key) | join(', ') }})
{%- endmacro %}
