{% macro duckdb__engine() %}
    {{ return({
        'longest_name': 1000, 'databases': true, 'double': 'double',
        'row_id': 'rowid', 'new_row_id': 'row_number() over ()', 'counts_created_rows': false,
    }) }}
{% endmacro %}
