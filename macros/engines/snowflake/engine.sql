{#- Snowflake has no row id, so the stage is numbered and the accepted rows are copied out of it. -#}
{% macro snowflake__engine() %}
    {{ return(dict(
        dbt_gate.default__engine(), longest_name=255, databases=true, double='double', upper_case_names=true, keeps_queue=true,
        strategies={'default': 'key', 'append': 'nothing', 'merge': 'key', 'delete+insert': 'key', 'microbatch': 'periods', 'insert_overwrite': 'table'},
    )) }}
{% endmacro %}


{% macro snowflake__mistakes_on_engine(node) %}
    {% set reason = 'dbt_gate keeps and publishes plain Snowflake tables only.' %}
    {{ return(dbt_gate.refused_configs(node, {'catalog_name': reason, 'table_format': reason})) }}
{% endmacro %}
