{#-
    A row's share of its batch's checksum: a whole number that can be summed over any batch.
    It must change with any value, or when two rows trade values, and with no setting of the connection.
-#}
{% macro checksum_term(columns) %}{{ return(adapter.dispatch('checksum_term', 'dbt_gate')(columns)) }}{% endmacro %}

{% macro default__checksum_term(columns) %}{{ return(dbt_gate.hex_number('substr(' ~ dbt_gate.row_hash(columns) ~ ', 1, 8)')) }}{% endmacro %}
