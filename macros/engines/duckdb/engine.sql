{#- A temporary table is not compressed, and a commit writes a new table all over again if rows were deleted from it. -#}
{% macro duckdb__engine() %}
    {{ return({
        'longest_name': 1000, 'databases': true, 'double': 'double',
        'row_id': 'rowid', 'new_row_id': 'row_number() over ()', 'counts_created_rows': false,
        'temporary_schema': {'database': 'temp', 'schema': 'main'}, 'forgets_sessions': dbt_gate.is_dbt_2(), 'comments_on_view_columns': true,
        'strategies': {'default': 'key', 'append': 'nothing', 'merge': 'key', 'delete+insert': 'key', 'microbatch': 'periods'},
    }) }}
{% endmacro %}


{#- The gate schema is in the target's own database. dbt 2's adapter can say nothing of an attached one. -#}
{% macro duckdb__mistakes_on_engine(node) %}
    {% set path, can_ask = target.get('path') | string | lower, not dbt_gate.is_dbt_2() %}
    {% set is_lake = 'ducklake:' in path or (can_ask and dbt_gate._has_ducklake([target.database, node.database])) %}
    {% set is_attached = can_ask and node.database | lower != target.database | lower %}
    {% if is_lake %}
        {{ return(['DuckLake has no `CHECK` constraint, by which dbt_gate marks a table as its own. Gate models in a DuckDB file.']) }}
    {% elif modules.re.search('^(?:md|motherduck):', path) or (is_attached and adapter.is_motherduck()) %}
        {{ return(['MotherDuck cannot be written from a local temporary table, as a publish is. Gate models in a DuckDB file.']) }}
    {% endif %}
    {{ return([]) }}
{% endmacro %}


{% macro _has_ducklake(databases) %}
    {% for database in databases if adapter.is_ducklake is defined and adapter.is_ducklake(api.Relation.create(database=database)) %}
        {{ return(true) }}
    {% endfor %}
    {{ return(false) }}
{% endmacro %}
