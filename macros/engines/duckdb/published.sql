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
    {% set rows = run_query(sql).rows %}
    {{ return({'kind': rows[0][0], 'seal': rows[0][1]} if rows else {'kind': none, 'seal': none}) }}
{% endmacro %}


{% macro duckdb__create_sealed_sql(relation, columns, seal) -%}
create table {{ relation }} ({{ dbt_gate.column_definitions(columns) }}, check ('{{ seal }}' is not null))
{%- endmacro %}
