{#- What DuckDB's listings call a database, in lower case. dbt takes the file main.duckdb for `main`, a name that DuckDB keeps for itself. -#}
{% macro duckdb_catalog(database) %}
    {{ return('main_db' if database | lower == 'main' else database | lower) }}
{% endmacro %}


{% macro duckdb__add_unlisted_to_cache(relation) %}
    {% set kind = dbt_gate.relation_at(relation).kind if dbt_gate.duckdb_catalog(relation.database) != relation.database | lower else none %}
    {% if kind %}{% do adapter.cache_added(relation.incorporate(type=kind)) %}{% endif %}
{% endmacro %}


{% macro duckdb__schema_exists(relation) %}
    {{ return(adapter.check_schema_exists(dbt_gate.duckdb_catalog(relation.database), relation.schema)) }}
{% endmacro %}


{% macro duckdb__column_types(table) %}
    {{ return(dbt_gate.catalog_rows('select column_name, column_type, column_type as family from (describe select * from ' ~ table ~ ')')) }}
{% endmacro %}
