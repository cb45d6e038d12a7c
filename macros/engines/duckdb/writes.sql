{% macro duckdb__transaction_id() %}
    {{ return(none if dbt_gate.is_dbt_2() else run_query("select 'id ' || txid_current() as id").rows[0][0]) }}
{% endmacro %}


{#- dbt begins no transaction for a query that a model's SQL runs, so this does. -#}
{% macro duckdb__state_before_model_sql(table) %}{{ return(dbt_gate.state_of_rows(table, begin=true)) }}{% endmacro %}
