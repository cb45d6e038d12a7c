{% test distribution(model) %}{{ dbt_gate.evidence(kwargs) }}{% endtest %}


{% macro declare_distribution(given) %}
    {{ return({
        'default': 'warn',
        'asserts': 'validity',
        'phase': 'test',
        'on_column': 'columns',
        'identity': ['columns', 'day'],
        'limits': ['max_null_rise', 'max_shift', 'min_ratio', 'max_ratio'],
        'arguments': dict({
            'columns': {'type': 'columns', 'required': true},
            'max_null_rise': {'type': 'number', 'min': 0, 'max': 1},
            'max_shift': {'type': 'number', 'min': 0, 'max': 1},
        }, **dbt_gate.daily_arguments(given)),
    }) }}
{% endmacro %}


{% macro rule_distribution(test, subject) %}
    {% if subject.columns is none %}
        {{ return({'problems': ['it needs the columns\' types, and an ephemeral model has none. Make the model a view.']}) }}
    {% endif %}
    {% set args, weeks = test.args, test.args.weeks | int %}
    {% set view = dbt_gate.daily_view(test, subject, weeks) %}
    {% if view.instead or subject.trial %}{{ return(view.instead or {}) }}{% endif %}

    {% set days, moves, outlook, unjudged_days = dbt_gate.profiled(test, view), {}, [], [] %}
    {% for day, tonight in days.items() %}
        {% set judged = dbt_gate._judge_day(view, day, tonight, args) %}
        {% do outlook.append(judged.words) %}
        {% if judged.moves is none %}
            {% do unjudged_days.append(day) %}
        {% else %}
            {% do tonight.update({'moved': judged.moves | list}) %}
        {% endif %}
        {% for name, found in (judged.moves or {}).items() %}
            {% for move in found %}{% do moves.setdefault(day, []).append(name ~ ' ' ~ move ~ '.') %}{% endfor %}
        {% endfor %}
    {% endfor %}

    {% set tally = '{} of {} days are not judged. '.format(unjudged_days | length, days | length) if unjudged_days and days | length > 1 else '' %}
    {% set finding = dict(dbt_gate.finding_of('pass', tally ~ outlook[-1]), denominator=days | length, measures=dbt_gate.json_text({'days': days})) %}
    {% if not moves %}{{ return({'finding': finding}) }}{% endif %}

    {% set first = moves | first %}
    {% set message = (moves | length ~ ' of ' ~ days | length ~ ' days have moved. ' if days | length > 1 else '')
        ~ 'On ' ~ first ~ ', ' ~ moves[first] | join(' ') ~ ' Check what changed upstream.' %}
    {{ return({
        'finding': dict(finding, outcome=test.outcome, failures=moves | length, message=message),
        'query': dbt_gate.commonest_values(args.columns | selectattr('name', 'in', days[first].moved) | list, view, first),
    }) }}
{% endmacro %}


{#- `moves` by column, or none if the day is not judged; and the `words` to say of it if nothing has moved. -#}
{% macro _judge_day(view, day, tonight, args) %}
    {% set earlier = [] %}
    {% for other in dbt_gate.days_from(day, range(-7 * args.weeks | int, 0)) if view.history.get(other, {}).get('rows') %}
        {% do earlier.append(dict(view.history[other], weekday=dbt_gate.weekday_of(other))) %}
    {% endfor %}
    {% if not tonight.rows %}
        {{ return({'moves': none, 'words': day ~ ' is not judged: it has no rows.'}) }}
    {% elif day in view.special or earlier | length < dbt_gate.fewest_days() %}
        {{ return({'moves': none, 'words': day ~ ' ' ~ dbt_gate.why_unjudged(view, day)}) }}
    {% endif %}

    {% set moves, unjudged = {}, [] %}
    {% for column in args.columns %}
        {% set figures = dbt_gate.column_days([dict(tonight, weekday=dbt_gate.weekday_of(day))], column.name)[0] %}
        {% set before = dbt_gate.column_days(earlier, column.name) %}
        {% set nulls = dbt_gate.null_moves(figures, before, args) %}
        {% set values = dbt_gate.value_moves(column, figures, before, args) %}
        {% if nulls or values %}{% do moves.update({column.name: (nulls or []) + (values or [])}) %}{% endif %}
        {% if nulls is none or values is none %}{% do unjudged.append(column.name) %}{% endif %}
    {% endfor %}

    {% set like = 'is like the ' ~ earlier | length ~ ' published days before it' %}
    {% set gap = 'The values of ' ~ unjudged | join(', ') ~ ' are not judged: too few of them, too little history, or a type that has no categories.' %}
    {% if unjudged | length == args.columns | length %}
        {{ return({'moves': moves, 'words': 'On ' ~ day ~ ', only NULLs could be watched. ' ~ gap}) }}
    {% endif %}
    {{ return({'moves': moves, 'words': gap ~ ' Otherwise ' ~ day ~ ' ' ~ like ~ '.' if unjudged else day ~ ' ' ~ like ~ '.'}) }}
{% endmacro %}


{#- For `dbt-gate explain`, which may show what the message may not. -#}
{% macro commonest_values(columns, view, day) -%}
select column_name, column_value, row_count
from (
    {%- for column in columns %}
    select {{ dbt_gate.text_value(column.name) }} as column_name, column_value, count(*) as row_count, row_number() over (order by count(*) desc) as place
    from (select {{ view.day }} as row_day, {{ dbt_gate.canonical_text(column) }} as column_value from {{ view.rows }}) as dated
    where row_day = {{ dbt_gate.date_value(day) }}
    group by column_value
    {{- '\n    union all' if not loop.last }}
    {%- endfor %}
) as counted
where place <= {{ dbt_gate.most_categories() }}
order by place, column_name
{%- endmacro %}
