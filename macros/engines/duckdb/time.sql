{% macro duckdb__window_filter(sql, window, first, last) %}
    {{ return(dbt_gate.window_filter_by_literals(sql, window, first, last, 'typeof(' ~ sql ~ ") = 'DATE'")) }}
{% endmacro %}


{% macro duckdb__day_of(column, zone) %}{{ return(dbt_gate.day_at_time_zone(column, zone)) }}{% endmacro %}


{% macro duckdb__epoch_seconds(sql) -%}
    epoch({{ sql }})
{%- endmacro %}
