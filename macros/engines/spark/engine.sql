{#- Spark has no row id and no DELETE on Parquet, so the stage is numbered and the accepted rows are copied out of it. -#}
{% macro spark__engine() %}
    {{ return(dict(
        dbt_gate.default__engine(), longest_name=128, databases=false, double='double', new_row_id='monotonically_increasing_id()',
        publishes_views=true, strategies={'default': 'nothing', 'append': 'nothing', 'merge': 'key', 'insert_overwrite': 'partitions'},
    )) }}
{% endmacro %}


{% macro spark__mistakes_on_engine(node) %}
    {% set reasons = {'location_root': 'each build is made beside the last, and the two would share one folder. Give the schema a location.'} %}
    {#- `insert_overwrite` needs it, to say which rows a batch replaces. -#}
    {% if dbt_gate.settings_of(node).publish and node.config.get('incremental_strategy') != 'insert_overwrite' %}
        {% do reasons.update({'partition_by': 'readers get a view of versions, which are not partitioned by it. Remove it, or the flag.'}) %}
    {% endif %}
    {{ return(dbt_gate.refused_configs(node, reasons)) }}
{% endmacro %}
