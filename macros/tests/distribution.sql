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

    {% set days, moves, outlook = dbt_gate.profiled(test, view), {}, [] %}
    {% for day, tonight in days.items() %}
        {% set earlier = dbt_gate.figures_on(view.history, dbt_gate.days_from(day, range(-7 * weeks, 0))) | selectattr('rows') | list %}
        {% if not tonight.rows %}
            {% do outlook.append(day ~ ' has no rows to judge.') %}
        {% elif day in view.special or earlier | length < dbt_gate.fewest_days() %}
            {% do outlook.append(day ~ ' ' ~ dbt_gate.why_unjudged(view, day)) %}
        {% else %}
            {% do outlook.append(day ~ ' is like the ' ~ earlier | length ~ ' published days before it.') %}
            {% do tonight.update({'moved': []}) %}
            {% for column in args.columns %}
                {% for move in dbt_gate.column_moves(column.name, tonight, earlier, args) %}
                    {% do moves.setdefault(day, []).append(column.name ~ ' ' ~ move ~ '.') %}
                    {% do tonight.moved.append(column.name) if loop.first %}
                {% endfor %}
            {% endfor %}
        {% endif %}
    {% endfor %}

    {% set finding = dict(dbt_gate.finding_of('pass', outlook[-1]), denominator=days | length, measures=tojson({'days': days})) %}
    {% if not moves %}{{ return({'finding': finding}) }}{% endif %}

    {% set first = moves | first %}
    {% set message = (moves | length ~ ' of ' ~ days | length ~ ' days have moved. ' if days | length > 1 else '')
        ~ 'On ' ~ first ~ ', ' ~ moves[first] | join(' ') ~ ' Check what changed upstream.' %}
    {{ return({
        'finding': dict(finding, outcome=test.outcome, failures=moves | length, message=message),
        'query': dbt_gate.commonest_values(args.columns | selectattr('name', 'in', days[first].moved) | list, view, first),
    }) }}
{% endmacro %}


{#- How one column differs from the earlier days, each as words to follow its name. -#}
{% macro column_moves(name, tonight, earlier, args) %}
    {% set figures, before, null_shares, moves = tonight.columns[name], [], [], [] %}
    {% for day in earlier if name in day.columns %}
        {% do before.append(day.columns[name]) %}
        {% do null_shares.append(day.columns[name].nulls / day.rows) %}
    {% endfor %}
    {% if before | length < dbt_gate.fewest_days() %}{{ return([]) }}{% endif %}

    {% set share, band = figures.nulls / tonight.rows, dbt_gate.null_band(null_shares, tonight.rows, args.max_null_rise) %}
    {% if dbt_gate.is_outside(share, band) %}
        {% do moves.append('is NULL or blank in {:.1%} of rows, against a usual {usual:.1%} and a bound of {high:.1%}'.format(share, **band)) %}
    {% endif %}
    {{ return(moves + dbt_gate.number_moves(figures, before, args) + dbt_gate.category_moves(figures, tonight.rows - figures.nulls, before, args)) }}
{% endmacro %}


{% macro number_moves(figures, before, args) %}
    {% set before, moves = before | selectattr('median', 'defined') | list, [] %}
    {% for name, other in (('median', 'range'), ('range', 'median')) if name in figures and before | length >= dbt_gate.fewest_days() %}
        {% set scale = dbt_gate.median_of(before | map(attribute=other) | map('abs') | list) %}
        {% set band = dbt_gate.number_band(before | map(attribute=name) | list, scale, args) %}
        {% if dbt_gate.is_outside(figures[name], band) %}
            {% do moves.append('has a {} of {:,.12g}, against a usual {:,.12g} and a band of {:,.12g} to {:,.12g}'.format(
                name, figures[name], band.usual, dbt_gate.three_digits(band.low), dbt_gate.three_digits(band.high)
            )) %}
        {% endif %}
    {% endfor %}
    {{ return(moves) }}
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
