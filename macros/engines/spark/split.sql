{% macro spark__digest_of(values) -%}
    xxhash64({{ values | join(', ') }})
{%- endmacro %}


{% macro spark__payload(columns) %}{{ return(dbt_gate.payload_by_columns(columns, '')) }}{% endmacro %}
