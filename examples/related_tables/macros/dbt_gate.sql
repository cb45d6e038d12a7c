{% macro ref() %}{{ return(dbt_gate.route(builtins.ref(*varargs, **kwargs))) }}{% endmacro %}
{% macro is_incremental() %}{{ return(dbt_gate.is_incremental()) }}{% endmacro %}
{% macro get_columns_for_unit_tests(relation) %}{{ return(dbt_gate.fixture_columns(relation)) }}{% endmacro %}
