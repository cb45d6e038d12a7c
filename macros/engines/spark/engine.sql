{#- Spark has no row id and no DELETE on Parquet, so the stage is numbered and the accepted rows are copied out of it. -#}
{% macro spark__engine() %}
    {{ return(dict(
        dbt_gate.default__engine(), longest_name=128, databases=false, double='double', new_row_id='monotonically_increasing_id()',
        publishes_views=true, strategies={'default': 'nothing', 'append': 'nothing', 'merge': 'key', 'insert_overwrite': 'partitions'},
        refused_configs={'location_root': 'each build is made beside the last, and the two would share one folder. Give the schema a location.'},
    )) }}
{% endmacro %}
