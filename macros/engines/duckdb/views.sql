{% macro duckdb__replace_view_sql(relation, select) %}{{ return(dbt_gate.plain_view_sql(relation, select)) }}{% endmacro %}
