{#- The adapter's macro for an incremental strategy. It takes dbt's dict of arguments, and gives SQL. -#}
{% macro strategy_macro(name) %}{{ return(adapter.dispatch('strategy_macro', 'dbt_gate')(name)) }}{% endmacro %}

{% macro default__strategy_macro(name) %}{{ return(adapter.get_incremental_strategy_macro(context, name)) }}{% endmacro %}


{#- A table on which the strategy works as it would on the model's own. -#}
{% macro create_copy_sql(relation, select) %}{{ return(adapter.dispatch('create_copy_sql', 'dbt_gate')(relation, select)) }}{% endmacro %}

{% macro default__create_copy_sql(relation, select) %}{{ return(dbt_gate.create_kept_sql(relation, select)) }}{% endmacro %}
