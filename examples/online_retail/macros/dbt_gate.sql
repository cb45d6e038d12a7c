{% macro ref() %}{{ return(dbt_gate.route(builtins.ref(*varargs, **kwargs))) }}{% endmacro %}
{% macro is_incremental() %}{{ return(dbt_gate.is_incremental()) }}{% endmacro %}
{% macro get_columns_for_unit_tests(relation) %}{{ return(dbt_gate.fixture_columns(relation)) }}{% endmacro %}
{% macro default__relation_to_full_name(relation) %}{{ return(elementary.default__relation_to_full_name(dbt_gate.at_own_name(relation))) }}{% endmacro %}
{% materialization table, default, supported_languages=['sql', 'python'] %}{{ return(dbt_gate.materialize('table')) }}{% endmaterialization %}
{% materialization table, adapter='duckdb', supported_languages=['sql', 'python'] %}{{ return(dbt_gate.materialize('table')) }}{% endmaterialization %}
{% materialization table, adapter='snowflake', supported_languages=['sql', 'python'] %}{{ return(dbt_gate.materialize('table')) }}{% endmaterialization %}
{% materialization table, adapter='spark', supported_languages=['sql', 'python'] %}{{ return(dbt_gate.materialize('table')) }}{% endmaterialization %}
{% materialization incremental, default, supported_languages=['sql', 'python'] %}{{ return(dbt_gate.materialize('incremental')) }}{% endmaterialization %}
{% materialization incremental, adapter='duckdb', supported_languages=['sql', 'python'] %}{{ return(dbt_gate.materialize('incremental')) }}{% endmaterialization %}
{% materialization incremental, adapter='snowflake', supported_languages=['sql', 'python'] %}{{ return(dbt_gate.materialize('incremental')) }}{% endmaterialization %}
{% materialization incremental, adapter='spark', supported_languages=['sql', 'python'] %}{{ return(dbt_gate.materialize('incremental')) }}{% endmaterialization %}
{% materialization view, default %}{{ return(dbt_gate.materialize('view')) }}{% endmaterialization %}
{% materialization view, adapter='duckdb' %}{{ return(dbt_gate.materialize('view')) }}{% endmaterialization %}
{% materialization view, adapter='snowflake' %}{{ return(dbt_gate.materialize('view')) }}{% endmaterialization %}
{% materialization view, adapter='spark' %}{{ return(dbt_gate.materialize('view')) }}{% endmaterialization %}
