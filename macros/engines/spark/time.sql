{#- Spark would compare a text column with the bounds as text, which shifts the window. The planner settles the `if`. -#}
{% macro spark__window_filter(sql, window, first, last) -%}
    if(
        typeof({{ sql }}) = 'string',
        raise_error('dbt_gate: a window needs a date or time column, and this one is text. Cast it.'),
        {{ dbt_gate.window_filter_by_literals(sql, window, first, last, 'typeof(' ~ sql ~ ") = 'date'") }}
    )
{%- endmacro %}


{#- A moment as UTC's wall clock. Any cast would go through the session's zone, where an hour can come twice. -#}
{% macro spark_utc_time(sql) -%}
    (timestamp_ntz '1970-01-01 00:00:00' + unix_micros({{ sql }}) * interval 1 microsecond)
{%- endmacro %}


{% macro spark__day_of(column, zone) -%}
    {%- set utc = dbt_gate.spark_utc_time(column.sql) if column.kind == 'timestamptz' else column.sql -%}
    cast({{ utc if zone == 'UTC' else "convert_timezone('UTC', " ~ dbt_gate.literal(zone) ~ ', ' ~ utc ~ ')' }} as date)
{%- endmacro %}


{% macro spark__epoch_seconds(sql) -%}
    (unix_micros(case
        when typeof({{ sql }}) = 'timestamp' then cast({{ sql }} as timestamp)
        else cast(cast(cast({{ sql }} as timestamp_ntz) as string) || 'Z' as timestamp)
    end) / 1000000.0)
{%- endmacro %}
