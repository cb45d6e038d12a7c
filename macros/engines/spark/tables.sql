{#- Before Spark 4 the default is a Hive text table, where a line break in a value makes two rows. -#}
{% macro spark__create_kept_sql(relation, select) -%}
create table {{ relation }} using parquet as
{{ select | trim }}
{%- endmacro %}
