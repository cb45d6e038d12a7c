{#- dbt-spark has one macro for all its strategies, with arguments of its own. -#}
{% macro spark__strategy_macro(name) %}
    {% do dbt_spark_validate_get_incremental_strategy('append' if name == 'default' else name, config.get('file_format', 'parquet')) %}
    {{ return(dbt_gate.spark_strategy_sql) }}
{% endmacro %}


{% macro spark_strategy_sql(arguments) %}
    {% set name, copy = config.get('incremental_strategy') or 'append', arguments.target_relation %}
    {% if name == 'insert_overwrite' and config.get('partition_by') %}
        {% call statement('dbt_gate_overwrite_mode') %}set spark.sql.sources.partitionOverwriteMode = DYNAMIC{% endcall %}
    {% endif %}
    {{ return(dbt_spark_get_incremental_sql(name, arguments.temp_relation, copy, copy, arguments.unique_key, arguments.incremental_predicates)) }}
{% endmacro %}


{% macro spark__create_copy_sql(relation, select) -%}
create table {{ relation }} {{ file_format_clause() }} {{ partition_cols(label='partitioned by') }} as
{{ select | trim }}
{%- endmacro %}
