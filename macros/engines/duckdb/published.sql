{% macro duckdb__occupant_of(relation) %}
    {% set place %}lower(database_name) = {{ dbt_gate.literal(dbt_gate.duckdb_catalog(relation.database)) }} and lower(schema_name) = {{ dbt_gate.literal(relation.schema | lower) }}{% endset %}
    {% set name = dbt_gate.literal(relation.identifier | lower) %}
    {% set sql %}
select 'table' as kind, nullif(regexp_extract(sql, 'CHECK[(]+''(dbt_gate_([0-9a-f_]+|placeholder))'' IS NOT NULL', 1), '') as seal
from duckdb_tables()
where {{ place }} and lower(table_name) = {{ name }}
union all
select 'view', null
from duckdb_views()
where {{ place }} and lower(view_name) = {{ name }}
    {%- endset %}
    {% set rows = dbt_gate.catalog_rows(sql) %}
    {{ return({'kind': rows[0][0], 'seal': rows[0][1]} if rows else {'kind': none, 'seal': none}) }}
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
