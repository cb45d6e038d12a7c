{#-
    Snowflake compares a time that has no zone with a moment in the session's zone. Seconds since 1970 take it for UTC, as we do.
    The loose bounds come first, so that micro-partitions are still skipped.
-#}
{% macro snowflake__window_filter(sql, window, first, last) -%}
    {%- set seconds, is_date = 'date_part(epoch_second, ' ~ sql ~ ')', 'typeof(cast(' ~ sql ~ " as variant)) = 'DATE'" -%}
    {%- set bounds = [] -%}
    {%- for day, moment in [(window.start, first), (window.end, last)] -%}
        {%- set of_date, of_time = dbt_gate._seconds_at(day ~ ' 00:00:00'), dbt_gate._seconds_at(moment) -%}
        {%- do bounds.append(of_time if of_date == of_time else dbt_gate.either(is_date, of_date, of_time)) -%}
    {%- endfor -%}
    {{ sql }} >= dateadd(day, -2, {{ dbt_gate.date_value(window.start) }}) and {{ sql }} < dateadd(day, 2, {{ dbt_gate.date_value(window.end) }})
    and {{ seconds }} >= {{ bounds[0] }} and {{ seconds }} < {{ bounds[1] }}
{%- endmacro %}


{% macro _seconds_at(utc_time) %}
    {{ return(modules.datetime.datetime.fromisoformat(utc_time ~ '+00:00').timestamp() | int) }}
{% endmacro %}


{#- A date or a time as UTC's wall clock. A date begins in `zone`. -#}
{% macro snowflake_utc_time(column, zone) -%}
    {%- if column.kind == 'timestamptz' -%}
        cast(convert_timezone('UTC', {{ column.sql }}) as timestamp_ntz)
    {%- elif column.kind == 'date' -%}
        convert_timezone({{ dbt_gate.literal(zone) }}, 'UTC', cast({{ column.sql }} as timestamp_ntz))
    {%- else -%}
        {{ column.sql }}
    {%- endif -%}
{%- endmacro %}


{% macro snowflake__moment_from_utc(sql) -%}
    cast(to_char({{ sql }}, 'YYYY-MM-DD HH24:MI:SS.FF9') || '+00:00' as timestamp_tz)
{%- endmacro %}


{% macro snowflake__day_of(column, zone) -%}
    {%- set utc = dbt_gate.snowflake_utc_time(column, zone) -%}
    cast({{ utc if zone == 'UTC' else "convert_timezone('UTC', " ~ dbt_gate.literal(zone) ~ ', ' ~ utc ~ ')' }} as date)
{%- endmacro %}


{#- A date has no `epoch_microsecond`. -#}
{% macro snowflake__epoch_seconds(sql) -%}
    (date_part(epoch_second, {{ sql }}) + date_part(nanosecond, cast({{ sql }} as timestamp_ntz)) / 1000000000.0)
{%- endmacro %}
