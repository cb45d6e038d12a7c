{#- Stands in for a loader: makes Monday's and Tuesday's raw data afresh, in SQL that any engine takes. -#}
{% macro load_raw() %}
    {% do adapter.create_schema(source('raw', 'events').without_identifier()) %}
    {% do replace_raw('events', made_up_events()) %}
    {% do replace_raw('checkpoints', made_up_checkpoints()) %}
    {% do replace_raw('lessons', made_up_lessons()) %}
    {% do replace_raw('order_lines', made_up_order_lines()) %}
    {% do replace_raw('courses', made_up_courses()) %}
    {% do replace_raw('ledger', made_up_ledger()) %}
    {% do move_pointer('dim-2026-03-02') %}
{% endmacro %}


{#- Put another version of the lesson catalog in force. -#}
{% macro move_pointer(to='dim-2026-03-03') %}
    {% do replace_raw('lesson_pointer', 'select ' ~ dbt.string_literal(dbt.escape_single_quotes(to)) ~ ' as manifest_id') %}
{% endmacro %}


{% macro replace_raw(name, select) %}
    {% do run_query('drop table if exists ' ~ source('raw', name)) %}
    {% do run_query('create table ' ~ source('raw', name) ~ ' as ' ~ select) %}
{% endmacro %}
