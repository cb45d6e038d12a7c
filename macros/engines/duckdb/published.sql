{% macro duckdb__relation_at(relation) %}
    {% set which = 'lower(name) = ' ~ dbt_gate.literal(relation.identifier | lower) %}
    {{ return(dbt_gate.only_relation_in(dbt_gate.duckdb__relations_beside(relation, which))) }}
{% endmacro %}


{% macro duckdb__relations_beside(relation, which='true') %}
    {% set sql %}
select name, kind, nullif(regexp_extract(sql, 'CHECK[(]+''(dbt_gate_([0-9a-f_]+|placeholder))'' IS NOT NULL', 1), '') as seal, false as hides_rows
from (
    select database_name, schema_name, table_name as name, 'table' as kind, sql from duckdb_tables()
    union all
    select database_name, schema_name, view_name, 'view', '' from duckdb_views()
) as listed
where lower(database_name) = {{ dbt_gate.literal(dbt_gate.duckdb_catalog(relation.database)) }}
    and lower(schema_name) = {{ dbt_gate.literal(relation.schema | lower) }}
    and {{ which }}
    {%- endset %}
    {{ return(dbt_gate.as_listing(dbt_gate.catalog_rows(sql))) }}
{% endmacro %}


{% macro duckdb__create_sealed_sql(relation, columns, seal) -%}
create table {{ relation }} ({{ dbt_gate.column_definitions(columns) }}, check ('{{ seal }}' is not null))
{%- endmacro %}


{#- Only a table's definition shows them. -#}
{% macro duckdb__collations_of(relation, columns) %}
    {% set sql %}
select sql
from duckdb_tables()
where lower(database_name) = {{ dbt_gate.literal(dbt_gate.duckdb_catalog(relation.database)) }}
    and lower(schema_name) = {{ dbt_gate.literal(relation.schema | lower) }}
    and lower(table_name) = {{ dbt_gate.literal(relation.identifier | lower) }}
    and sql like '% COLLATE %'
    {%- endset %}
    {% set collations = {} %}
    {% for row in dbt_gate.catalog_rows(sql) %}
        {% for column in columns %}
            {% set name = '(?:' ~ modules.re.escape(column.name) ~ '|' ~ modules.re.escape(column.sql) ~ ')' %}
            {% for found in modules.re.findall('(?:[(]|, )' ~ name ~ ' VARCHAR COLLATE ([\\w."]+)', row[0]) %}
                {% do collations.update({column.name: found}) %}
            {% endfor %}
        {% endfor %}
    {% endfor %}
    {{ return(collations) }}
{% endmacro %}


{% macro duckdb__converted_time(old, new, zone) %}{{ return(dbt_gate.converted_at_time_zone(old, new, zone)) }}{% endmacro %}
