{% macro postgres__window_filter(sql, window, first, last) %}
    {{ return(dbt_gate.window_filter_by_literals(sql, window, first, last, 'pg_typeof(' ~ sql ~ ") = cast('date' as regtype)")) }}
{% endmacro %}


{% macro postgres__day_of(column, zone) %}{{ return(dbt_gate.day_at_time_zone(column, zone)) }}{% endmacro %}


{% macro postgres__epoch_seconds(sql) -%}
    extract(epoch from {{ sql }})
{%- endmacro %}
