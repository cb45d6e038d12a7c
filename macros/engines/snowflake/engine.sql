{#- Snowflake has no row id, so the stage is numbered and the accepted rows are copied out of it. -#}
{% macro snowflake__engine() %}
    {% set on_the_batch = 'it would be set on the batch, and not on the table that readers have. Set it on that table by hand.' %}
    {% set iceberg = 'dbt_gate keeps and publishes plain Snowflake tables only.' %}
    {{ return(dict(
        dbt_gate.default__engine(), longest_name=255, databases=true, double='double', upper_case_names=true, keeps_queue=true,
        strategies={'default': 'key', 'append': 'nothing', 'merge': 'key', 'delete+insert': 'key', 'microbatch': 'periods', 'insert_overwrite': 'table'},
        refused_configs={'row_access_policy': on_the_batch, 'table_tag': on_the_batch, 'catalog_name': iceberg, 'table_format': iceberg},
    )) }}
{% endmacro %}
