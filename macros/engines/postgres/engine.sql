{% macro postgres__engine() %}
    {{ return({
        'longest_name': 63, 'databases': true, 'double': 'double precision',
        'row_id': 'ctid', 'new_row_id': 'row_number() over ()', 'counts_created_rows': true,
        'takes_several_statements': true, 'temporary_schema': none, 'cascades': true, 'comments_on_view_columns': true,
        'strategies': {'default': 'key', 'append': 'nothing', 'merge': 'key', 'delete+insert': 'key', 'microbatch': 'key'},
    }) }}
{% endmacro %}
