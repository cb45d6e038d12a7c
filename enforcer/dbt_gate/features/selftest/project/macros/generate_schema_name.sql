{#- Nothing is built in the target's own schema. Without the var, nothing is built at all. -#}
{% macro generate_schema_name(custom_schema_name, node) %}{{ return(var('selftest_schema')) }}{% endmacro %}
