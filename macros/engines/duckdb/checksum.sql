{#- The last value's hash is only xor-ed into that of a list, so it is hashed again. -#}
{% macro duckdb__checksum_term(columns) %}{{ return('hash(' ~ dbt_gate.digest_of(dbt_gate.payload(columns)) ~ ')') }}{% endmacro %}
