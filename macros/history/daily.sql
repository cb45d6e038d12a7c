{#- What the rules that judge each day against earlier days have in common. -#}

{% macro daily_arguments(given) %}
    {% set arguments = {
        'day': {'type': 'column', 'kinds': dbt_gate.time_kinds(), 'or_false': true},
        'weeks': {'type': 'integer', 'min': 1, 'max': 52, 'default': '4'},
        'min_ratio': {'type': 'number', 'min': 0, 'max': 1},
        'max_ratio': {'type': 'number', 'min': 1},
        'calendar': {'type': 'relation', 'required': 'calendar_day' in given or 'calendar_filter' in given},
        'calendar_day': {'type': 'column', 'of': 'calendar', 'kinds': dbt_gate.time_kinds()},
        'calendar_filter': {'type': 'text'},
    } %}
    {% if 'calendar' in given %}{% do arguments.calendar_day.update({'default': 'day'}) %}{% endif %}
    {{ return(arguments) }}
{% endmacro %}


{#-
    The days to judge, and what to judge them by:
      days       oldest first, as text
      day, rows  SQL for a row's day, and for the rows of those days
      span       every day from the start of the history to the last of `days`
      history    see `remembered`. It reaches back `weeks` weeks, and leaves out the calendar's days.
      special    the calendar's days
    Or `instead`, for the rule to return as it is, where nothing can be judged.
-#}
{% macro daily_view(test, subject, weeks) %}
    {% set args, window = test.args, subject.window %}
    {% if args.calendar and args.calendar.columns is none %}
        {{ return({'instead': {'problems': ['`calendar` must be a table or a view; ' ~ args.calendar.label ~ ' is ephemeral.']}}) }}
    {% endif %}

    {% set stamp = dbt_gate.stamp_of(subject.node) if subject.quarantined else none %}
    {% set windowed = dbt_gate.holds_a_window(subject, stamp) %}
    {% set column = args.day if args.day is not none else subject.columns | selectattr('name', 'eq', stamp.traits.get('day')) | first if stamp and windowed %}
    {% set days = dbt_gate.days_from(window.start, range(dbt_gate.days_in(window))) %}
    {% if not column and args.day is none and windowed and days | length > 1 %}
        {{ return({'instead': {'finding': dbt_gate.finding_of(test.outcome,
            'The window is ' ~ days | length ~ ' days long, and each day is judged by itself. '
            ~ 'Set `day` to the column that dates each row, or to false if the model has no days.'
        )}}) }}
    {% endif %}

    {#- A table without days is measured whole, as it stands at the end of the window. -#}
    {% set days = days if column else days[-1:] %}
    {% set since = dbt_gate.days_from(days[0], [-7 * weeks])[0] %}
    {% set special = dbt_gate.calendar_days(args, dict(window, start=since)) if args.calendar else [] %}
    {% set history = dbt_gate.remembered(test, since, days[-1]) %}
    {% for day in special %}{% do history.pop(day, none) %}{% endfor %}
    {{ return({
        'days': days,
        'day': dbt_gate.day_of(column, window.zone) if column else dbt_gate.date_value(days[0]),
        'rows': dbt_gate.judged(test, subject.rows) ~ ' as judged' ~ (' where ' ~ dbt_gate.window_filter(column.sql, window) if column else ''),
        'span': dbt_gate.days_from(since, range(7 * weeks + days | length)),
        'history': history,
        'special': special,
    }) }}
{% endmacro %}


{% macro holds_a_window(subject, stamp) %}
    {% set filters = stamp.marks | selectattr('window') | list if stamp else dbt_gate.calls(subject.node, ['in_window']) %}
    {{ return(dbt_gate.follows_window(dict(subject, reads_window=filters))) }}
{% endmacro %}


{% macro calendar_days(args, window) %}
    {% set sql %}
select distinct {{ dbt_gate.day_of(args.calendar_day, window.zone) }} as special_day
from {{ args.calendar.sql }} as calendar
where {{ dbt_gate.window_filter(args.calendar_day.sql, window) }}
    {%- if args.calendar_filter %} and {{ dbt_gate.bracketed(args.calendar_filter) }}{% endif %}
    {%- endset %}
    {{ return(run_query(sql).rows | map(attribute=0) | map('string') | list) }}
{% endmacro %}


{% macro date_value(day) -%}
    cast('{{ day }}' as date)
{%- endmacro %}


{#- Why a day has no band, as the end of a sentence about it. -#}
{% macro why_unjudged(view, day) %}
    {{ return('is not judged: ' ~ ('it is in the calendar.' if day in view.special else 'there is too little published history yet.')) }}
{% endmacro %}


{#- Stands for some texts in the ledger. Its few hex `digits` tell a test's values apart, and are too few to single out a person. -#}
{% macro short_hash(test, texts, digits) -%}
    substr({{ dbt_gate.md5(dbt_gate.joined([dbt_gate.literal(test.slot)] + texts)) }}, 1, {{ digits }})
{%- endmacro %}
