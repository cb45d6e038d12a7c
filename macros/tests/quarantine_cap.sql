{% test quarantine_cap(model) %}{{ dbt_gate.evidence(kwargs) }}{% endtest %}


{% macro declare_quarantine_cap(given) %}
    {{ return({
        'default': 'fail',
        'phase': 'split',
        'caps_quarantine': not given.get('when'),
        'identity': ['by', 'when'],
        'limits': ['max_rate', 'max_rows'],
        'arguments': {
            'max_rate': {'type': 'number', 'min': 0, 'max': 1, 'default': '0.02'},
            'max_rows': {'type': 'integer', 'min': 0},
            'warn_rate': {'type': 'number', 'min': 0, 'max': 1},
            'day': {'type': 'column', 'kinds': dbt_gate.time_kinds(), 'or_false': true},
            'by': {'type': 'texts', 'default': []},
            'when': {'type': 'text'},
        },
    }) }}
{% endmacro %}


{% macro rule_quarantine_cap(test, subject) %}
    {% set args = test.args %}
    {% if not args.when and not subject.building %}
        {{ return({'finding': dbt_gate.finding_of('pass', 'Only a gated model quarantines, so there is nothing to cap.')}) }}
    {% endif %}
    {% set days = dbt_gate.days_in(subject.window) %}
    {% if args.day is none and days > 1 and dbt_gate.follows_window(subject) %}
        {{ return({'finding': dbt_gate.finding_of(test.outcome,
            'The window is ' ~ days ~ ' days long, and good days would dilute a bad one. '
            ~ 'Set the cap\'s `day` to the column that dates each row, or to false if the model has no days.'
        )}) }}
    {% endif %}

    {#- A day or a group over the cap has a group within a day that is over it, so only those are counted. -#}
    {% set groups = [dbt_gate.day_of(args.day, subject.window.zone)] if args.day else [] %}
    {% for expression in args.by %}{% do groups.append(dbt_gate.bracketed(expression)) %}{% endfor %}
    {% set over = 'flagged > ' ~ args.max_rate ~ ' * judged' ~ (' or flagged > ' ~ args.max_rows if args.max_rows is not none else '') %}
    {% set tallies = dbt_gate.cap_tallies(test, subject, groups) %}

    {% set verb = 'flagged' if args.when else 'quarantined' %}
    {% set cap = dbt_gate._rate_text(args.max_rate) ~ (' or ' ~ dbt_gate.with_commas(args.max_rows | int) ~ ' rows' if args.max_rows is not none else '') %}
    {% set unit = 'groups' if args.by else 'days' %}
    {% set summary = dbt_gate.sentence(
        '{} of {} rows ({}) ' ~ verb, dbt_gate.figure('flagged'), dbt_gate.figure('judged'), 'coalesce(' ~ dbt_gate.percent('flagged', 'judged') ~ ", '0%')"
    ) %}
    {% set verdict %}case
        when over_cap > 0 and group_count > 1 then {{ dbt_gate.sentence(
            '. {} of {} ' ~ unit ~ ' are over the cap of ' ~ cap ~ '; the worst has {}.',
            dbt_gate.figure('over_cap'), dbt_gate.figure('group_count'), dbt_gate.percent('worst', '1'),
        ) }}
        when over_cap > 0 then {{ dbt_gate.literal(', over the cap of ' ~ cap ~ '.') }}
        when over_warning > 0 then {{ dbt_gate.literal(', over the warning rate of ' ~ dbt_gate._rate_text(args.warn_rate or 0) ~ ' (the cap is ' ~ cap ~ ').') }}
        else {{ dbt_gate.literal(', within the cap of ' ~ cap ~ '.') }}
    end{% endset %}

    {% set by_day = args.day and days > 1 %}
    {% set totals %}
select
    {{ 'group_1 as day,' if by_day }}
    count(*) as group_count,
    coalesce(sum(flagged), 0) as flagged,
    coalesce(sum(judged), 0) as judged,
    coalesce(max(1.0 * flagged / nullif(judged, 0)), 0) as worst,
    count(case when {{ over }} then 1 end) as over_cap,
    count(case when {{ 'flagged > ' ~ args.warn_rate ~ ' * judged' if args.warn_rate is not none else '1 = 0' }} then 1 end) as over_warning
from (
    {{ dbt_gate.indented(tallies, 4) }}
) as tallies
{{ 'group by group_1' if by_day }}
    {%- endset %}

    {% set sql %}
select {{ dbt_gate.finding(
    failures='over_cap', warnings='over_warning', outcome=test.outcome, denominator='judged', observed='worst',
    message=dbt_gate.joined([summary, verdict]), measures='measures' if by_day else 'null',
) }}
from (
    {{ dbt_gate.indented((dbt_gate.cap_over_days(totals) if by_day else totals) | trim, 4) }}
) as totals
    {%- endset %}

    {% set worst %}
select {% for name in (['day'] if args.day else []) + args.by %}group_{{ loop.index }} as {{ dbt_gate.quoted(name) }}, {% endfor %}flagged, judged
from (
    {{ dbt_gate.indented(tallies, 4) }}
) as tallies
where flagged > 0
order by 1.0 * flagged / judged desc
    {%- endset %}
    {% set flagged_rows = dbt_gate.judged(test, subject.rows) ~ ' as judged where ' ~ dbt_gate.bracketed(args.when) if args.when else subject.quarantined %}
    {{ return({
        'sql': sql,
        'query': 'select * from ' ~ flagged_rows,
        'breakdown': {'title': 'The worst ' ~ unit ~ (', without their duplicates' if subject.building), 'query': worst} if groups else none,
        'traits': {'day': args.day.name} if args.day else {},
    }) }}
{% endmacro %}


{#- `flagged` and `judged` rows per group. Without groups or a filter, the build has counted both already. -#}
{% macro cap_tallies(test, subject, groups) -%}
{%- if not groups and not test.where and not test.args.when -%}
select cast({{ subject.quarantined_count }} as {{ dbt.type_bigint() }}) as flagged, cast({{ subject['count'] }} as {{ dbt.type_bigint() }}) as judged
{%- else -%}
{%- set named %}{% for group in groups %}{{ group }} as group_{{ loop.index }}, {% endfor %}{% endset -%}
select {% for group in groups %}group_{{ loop.index }}, {% endfor %}sum(is_flagged) as flagged, sum(is_judged) as judged
from (
    select {{ named }}{{ dbt_gate.either(dbt_gate.bracketed(test.args.when), 1, 0) if test.args.when else 0 }} as is_flagged, 1 as is_judged
    from {{ dbt_gate.judged(test, subject.rows) }} as input_rows
    {%- if not test.args.when %}
    union all
    select {{ named }}1, 0
    from {{ dbt_gate.judged(test, subject.quarantined) }} as quarantined_rows
    {%- endif %}
) as sides
{%- if groups %}
group by {% for group in groups %}group_{{ loop.index }}{{ ', ' if not loop.last }}{% endfor %}
{%- endif %}
{%- endif -%}
{%- endmacro %}


{#- Add up the totals of several days. `measures` keeps each day's own, so that the report can draw a failure where it was. -#}
{% macro cap_over_days(totals) -%}
{%- set rate = dbt_gate.number_text('round(' ~ dbt_gate.exact('worst') ~ ', 6)') -%}
{%- set figures = dbt_gate.sentence('"{}": {"rate": {}, "over_cap": {}, "over_warning": {}}', 'day', rate, 'over_cap', 'over_warning') -%}
select
    {%- for name in ('group_count', 'flagged', 'judged', 'over_cap', 'over_warning') %}
    coalesce(sum({{ name }}), 0) as {{ name }},
    {%- endfor %}
    coalesce(max(worst), 0) as worst,
    {{ dbt_gate.sentence('{"days": {{}}}', dbt_gate.listed(figures, "', '", 'day')) }} as measures
from (
    {{ dbt_gate.indented(totals | trim, 4) }}
) as days
{%- endmacro %}


{% macro _rate_text(rate) %}
    {{ return(dbt_gate.plain_text(dbt_gate.significant(rate | float * 100, 6)) ~ '%') }}
{% endmacro %}
