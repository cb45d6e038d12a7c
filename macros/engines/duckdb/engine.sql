{#- A temporary table is not compressed, and a commit writes a new table all over again if rows were deleted from it. -#}
{% macro duckdb__engine() %}
    {{ return({
        'longest_name': 1000, 'databases': true, 'double': 'double',
        'row_id': 'rowid', 'new_row_id': 'row_number() over ()', 'counts_created_rows': false,
        'temporary_schema': {'database': 'temp', 'schema': 'main'}, 'forgets_sessions': dbt_gate.is_dbt_2(), 'comments_on_view_columns': true,
        'strategies': {'default': 'key', 'append': 'nothing', 'merge': 'key', 'delete+insert': 'key', 'microbatch': 'periods'},
    }) }}
{% endmacro %}
