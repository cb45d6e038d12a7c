{#- Before Spark 4 the default is a Hive text table, where a line break in a value makes two rows. -#}
{% macro spark__create_kept_sql(relation, select) -%}
create table {{ relation }} using parquet as
{{ select | trim }}
{%- endmacro %}


{#- A build is no transaction here. -#}
{% macro spark__begin_transaction(build) %}
    {% if build.plan %}{% do dbt_gate.spark_refuse_iceberg_catalog(this.schema) %}{% endif %}
{% endmacro %}


{% macro spark_refuse_iceberg_catalog(schema) %}
    {% set catalog = schema.split('.')[0] if '.' in schema else run_query('select current_catalog()').rows[0][0] %}
    {% if run_query('set spark.sql.catalog.' ~ catalog).rows[0][1] == 'org.apache.iceberg.spark.SparkCatalog' %}
        {% do dbt_gate.refuse([
            catalog ~ ' is a native Iceberg catalog. It has no `ALTER VIEW ... AS`, by which dbt_gate publishes. Use a Hive metastore.'
        ]) %}
    {% endif %}
{% endmacro %}
