{#- Names the open transaction. none where an error would not undo it. -#}
{% macro transaction_id() %}{{ return(adapter.dispatch('transaction_id', 'dbt_gate')()) }}{% endmacro %}

{% macro default__transaction_id() %}{{ return(none) }}{% endmacro %}


{#- As `state_of_rows`, before a model's SQL is rendered. It is taken for most models on most nights, so it must be cheap. -#}
{% macro state_before_model_sql(table) %}{{ return(adapter.dispatch('state_before_model_sql', 'dbt_gate')(table)) }}{% endmacro %}

{% macro default__state_before_model_sql(table) %}{{ return({'rows': dbt_gate.count_rows(table), 'transaction': none}) }}{% endmacro %}


{#- That state and the one after the rendering, or none if there is nothing to compare. -#}
{% macro states_around_model_sql(table, before) %}{{ return(adapter.dispatch('states_around_model_sql', 'dbt_gate')(table, before)) }}{% endmacro %}

{% macro default__states_around_model_sql(table, before) %}
    {{ return([before, dbt_gate.state_before_model_sql(table)] if before else none) }}
{% endmacro %}
