{% test volume(model) %}{{ dbt_gate.evidence(kwargs) }}{% endtest %}


{% macro declare_volume(given) %}
    {{ return({
        'default': 'warn',
        'asserts': 'volume',
        'phase': 'test',
        'on_column': 'day',
        'identity': ['day'],
        'limits': ['min_ratio', 'max_ratio'],
        'arguments': dbt_gate.daily_arguments(given),
    }) }}
{% endmacro %}


{% macro rule_volume(test, subject) %}
    {% set weeks = test.args.weeks | int %}
    {% set spread_weeks = [weeks, 8] | max %}
    {% set view = dbt_gate.daily_view(test, subject, spread_weeks) %}
    {% if view.instead %}{{ return(view.instead) }}{% endif %}

    {% set bands, measures = [], {} %}
    {% for day in view.days %}
        {% set band = {} if day in view.special else dbt_gate.volume_band(view.history, day, weeks, spread_weeks, test.args) %}
        {% do bands.append(dbt_gate.volume_band_sql(view, day, band)) %}
        {% set rest = tojson({'low': band.get('low'), 'high': band.get('high'), 'median': band.get('median')})[1:] %}
        {% do measures.update({day: dbt_gate.sentence(
            '{"rows": {}, ' ~ rest, 'max(' ~ dbt_gate.either('judged_day = ' ~ dbt_gate.date_value(day), 'row_count') ~ ')'
        )}) %}
    {% endfor %}

    {% set days %}
select bands.*, coalesce(counted.row_count, 0) as row_count
from (
    {{ bands | join('\n    union all ') }}
) as bands
left join (
    select row_day, count(*) as row_count from (select {{ view.day }} as row_day from {{ view.rows }}) as dated group by row_day
) as counted on counted.row_day = bands.judged_day
    {%- endset %}
    {% set outside = 'row_count < low or row_count > high' %}
    {% set strays = 'count(' ~ dbt_gate.either(outside, 1) ~ ')' %}

    {#- The message tells of one day: the first that strays, or else the last. -#}
    {% set told = dbt_gate.sentence('{} has {} rows{}', 'day_text', dbt_gate.figure('row_count'), 'comparison') %}
    {% set message = 'coalesce(' ~ dbt_gate.either(strays ~ ' > 0', dbt_gate.joined([
        dbt_gate.either('count(*) > 1', dbt_gate.sentence('{} of {} days are outside their bands. ', strays, 'count(*)')),
        'min(' ~ dbt_gate.either(outside, told) ~ ')',
        dbt_gate.literal(' Check the load, or put the day in a `calendar`.'),
    ])) ~ ', max(' ~ told ~ '))' %}

    {% set sql %}
select {{ dbt_gate.finding(
    failures=strays, outcome=test.outcome, denominator='count(*)', observed='sum(row_count)',
    message=message, measures=dbt_gate.measures_sql(measures),
) }}
from (
    {{ dbt_gate.indented(days | trim, 4) }}
) as judged_days
    {%- endset %}
    {{ return({'sql': sql, 'query': 'select judged_day, row_count, low, high from (' ~ days ~ '\n) as judged_days where ' ~ outside}) }}
{% endmacro %}


{#- {median, low, high} for a day's rows, or nothing while there is too little history. -#}
{% macro volume_band(history, day, weeks, spread_weeks, args) %}
    {% set counts = dbt_gate.figures_on(history, dbt_gate.days_from(day, range(-7 * weeks, 0, 7))) | map(attribute='rows') | list %}
    {% set earlier = dbt_gate.days_from(day, range(-7 * spread_weeks, 0)) %}
    {#- A day without rows was a closed day or a lost one. It says nothing of an open day, unless the weekday is usually closed. -#}
    {% set counts = counts | select | list if counts and dbt_gate.median_of(counts) > 0 else counts %}
    {% if counts | length < [weeks, 2] | min or earlier | select('in', history) | list | length < dbt_gate.fewest_days() %}
        {{ return({}) }}
    {% endif %}

    {#- Four Mondays tell little of the spread, so every weekday lends how far its days are from its own median. -#}
    {% set factors = [] %}
    {% for weekday in range(7) %}
        {% set series = dbt_gate.figures_on(history, earlier[weekday::7]) | map(attribute='rows') | select | list %}
        {% if series | length > 1 %}{% do factors.extend(dbt_gate.factors_off(series)) %}{% endif %}
    {% endfor %}
    {% set median, ratios = dbt_gate.median_of(counts), dbt_gate.ratio_band(factors, args, {'low': 0.5, 'high': 1.5}) %}
    {% set low, high = (median * ratios.low) | round(6) | round(0, 'ceil') | int, (median * ratios.high) | round(6) | int %}
    {#- Where a handful of rows is usual, chance alone gives none, or a handful more. -#}
    {% set handful = 5 %}
    {{ return({
        'median': median | int if median == median | int else median,
        'low': 0 if median < handful and args.min_ratio is none else low,
        'high': [high, median | int + handful] | max if args.max_ratio is none else high,
    }) }}
{% endmacro %}


{% macro volume_band_sql(view, day, band) -%}
    {%- set weekday = modules.datetime.date.fromisoformat(day).strftime('%A') -%}
    {%- set comparison = '. The median of earlier {}s is {median:,}, and the band {low:,} to {high:,}.'.format(weekday, **band)
        if band else ', and ' ~ dbt_gate.why_unjudged(view, day) -%}
    select {{ dbt_gate.date_value(day) }} as judged_day, {{ dbt_gate.text_value(day) }} as day_text
    {%- for end in ('low', 'high') %}, cast({{ band.get(end, 'null') }} as {{ dbt.type_bigint() }}) as {{ end }}{% endfor -%}
    , {{ dbt_gate.text_value(comparison) }} as comparison
{%- endmacro %}
