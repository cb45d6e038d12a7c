{#- Whether a date or time is in a window. The type is not known here, and a time without a zone is UTC. -#}
{% macro window_filter(sql, window) %}
    {% set first, last = dbt_gate.start_of(window.start, window.zone), dbt_gate.start_of(window.end, window.zone) %}
    {{ return(adapter.dispatch('window_filter', 'dbt_gate')(sql, window, first, last)) }}
{% endmacro %}

{% macro default__window_filter(sql, window, first, last) -%}
    cast({{ sql }} as {{ dbt.type_timestamp() }}) >= cast('{{ first }}' as {{ dbt.type_timestamp() }})
    and cast({{ sql }} as {{ dbt.type_timestamp() }}) < cast('{{ last }}' as {{ dbt.type_timestamp() }})
{%- endmacro %}

{#-
    For engines that give a bare literal the type of the column beside it: a date keeps its day, a timestamp drops the
    +00, and an index still serves. Outside UTC a date has other bounds than a time, and `is_date` tells them apart.
    The last clause is planned away. It makes a text column an error, where comparing as text would shift the window.
-#}
{% macro window_filter_by_literals(sql, window, first, last, is_date) -%}
    {%- set days = [window.start ~ ' 00:00:00', window.end ~ ' 00:00:00'] -%}
    {%- if [first, last] == days -%}
        {{ sql }} >= '{{ first }}+00' and {{ sql }} < '{{ last }}+00'
    {%- else -%}
        {{ sql }} >= '{{ [first, days[0]] | min }}+00' and {{ sql }} <= '{{ [last, days[1]] | max }}+00'
        and case when {{ is_date }} then {{ sql }} >= '{{ days[0] }}+00' and {{ sql }} < '{{ days[1] }}+00'
        else {{ sql }} >= '{{ first }}+00' and {{ sql }} < '{{ last }}+00' end
    {%- endif %} and (true or {{ sql }} >= date '{{ window.start }}')
{%- endmacro %}


{#- The day, in `zone`, of a date or time column. -#}
{% macro day_of(column, zone) %}
    {% if column.kind == 'date' %}{{ return(column.sql) }}{% endif %}
    {{ return(adapter.dispatch('day_of', 'dbt_gate')(column, zone)) }}
{% endmacro %}

{% macro default__day_of(column, zone) -%}
    cast({{ column.sql }} as date)
{%- endmacro %}

{% macro day_at_time_zone(column, zone) -%}
    {%- if column.kind == 'timestamp' and zone == 'UTC' -%}
        cast({{ column.sql }} as date)
    {%- else -%}
        cast({{ column.sql }}{{ " at time zone 'UTC'" if column.kind == 'timestamp' }} at time zone {{ dbt_gate.literal(zone) }} as date)
    {%- endif -%}
{%- endmacro %}


{#- The moment at which UTC's clock shows a time that has no zone. -#}
{% macro moment_from_utc(sql) %}{{ return(adapter.dispatch('moment_from_utc', 'dbt_gate')(sql)) }}{% endmacro %}

{% macro default__moment_from_utc(sql) -%}
    ({{ sql }} at time zone 'UTC')
{%- endmacro %}


{#- Seconds since 1970 of a date or time of any type. -#}
{% macro epoch_seconds(sql) %}{{ return(adapter.dispatch('epoch_seconds', 'dbt_gate')(sql)) }}{% endmacro %}

{% macro default__epoch_seconds(sql) %}
    {% set type = dbt.type_timestamp() %}
    {{ return(dbt.datediff("cast('1970-01-01 00:00:00' as " ~ type ~ ')', 'cast(' ~ sql ~ ' as ' ~ type ~ ')', 'second')) }}
{% endmacro %}
