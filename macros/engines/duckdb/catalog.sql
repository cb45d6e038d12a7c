{% macro duckdb__table_exists(relation) %}
    {% set sql %}
select count(*) as found
from system.information_schema.tables
where lower(table_catalog) = {{ dbt_gate.literal(relation.database | lower) }}
    and lower(table_schema) = {{ dbt_gate.literal(relation.schema | lower) }}
    and lower(table_name) = {{ dbt_gate.literal(relation.identifier | lower) }}
    {%- endset %}
    {{ return(run_query(sql).rows[0][0] > 0) }}
{% endmacro %}


{% macro duckdb__column_types(table) %}
    {{ return(run_query('select column_name, column_type, column_type as family from (describe select * from ' ~ table ~ ')').rows) }}
{% endmacro %}
