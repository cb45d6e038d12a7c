{% test volume(model) %}{{ dbt_gate.evidence(kwargs) }}{% endtest %}


{% macro declare_volume(given) %}
    {{ return({
        'default': 'warn',
        'asserts': 'volume',
        'phase': 'test',
        'on_column': 'day',
        'identity': ['day', 'by'] if given.get('by') else ['day'],
        'limits': ['min_ratio', 'max_ratio'],
        'arguments': dict(dbt_gate.daily_arguments(given), by={'type': 'texts', 'default': []}),
    }) }}
{% endmacro %}


{% macro rule_volume(test, subject) %}
    {% set by = test.args.by %}
    {% if by and subject.columns is none %}
        {{ return({'problems': ['`by` needs a table or a view, and the model is ephemeral. Make it a view.']}) }}
    {% endif %}
    {% set weeks = [test.args.weeks | int, dbt_gate.forecast_weeks()] | max %}
    {% set view = dbt_gate.daily_view(test, subject, weeks + dbt_gate.forecast_weeks()) %}
    {% if view.instead or subject.trial %}{{ return(view.instead or {}) }}{% endif %}
    {% do view.update({'forecast_weeks': weeks}) %}

    {% set counts = dbt_gate.group_counts(test, view) if by else {} %}
    {% if counts is none %}
        {{ return({'finding': dbt_gate.finding_of(test.outcome,
            'Not judged: `by` makes more than ' ~ dbt_gate.most_groups() ~ ' groups on one day. Group by something coarser.'
        )}) }}
    {% endif %}
    {% set groups = dbt_gate.group_bands(test, view, counts) if by else {} %}

    {% set series = [] %}
    {% for day in view.span %}{% do series.append(view.history.get(day, {}).get('rows')) %}{% endfor %}
    {% set forecasts = dbt_gate.forecasts(series, weeks) %}

    {% set bands, measures, strays = [], {}, {} %}
    {% for day in view.days %}
        {% set band = {} if day in view.special else dbt_gate.volume_band(series, forecasts, view.span.index(day), test.args) %}
        {% set figures = {'low': band.get('low'), 'high': band.get('high'), 'median': band.get('median')} %}
        {% set words = dbt_gate._volume_words(view, day, band) %}
        {% set stray = dbt_gate._stray_groups(groups[day]) if by else [] %}
        {% if by %}{% do figures.update({'groups': counts[day], 'stray_groups': stray | length}) %}{% endif %}
        {% if stray %}{% do strays.update({day: stray}) %}{% endif %}

        {% set group_words = dbt_gate._group_words(subject.label, by, counts[day], groups[day], stray) if by and band else '' %}
        {% do bands.append(dbt_gate._band_sql(day, band, stray | length, words ~ group_words)) %}
        {% set row_count = 'max(' ~ dbt_gate.either('judged_day = ' ~ dbt_gate.date_value(day), 'row_count') ~ ')' %}
        {% do measures.update({day: dbt_gate.joined([
            dbt_gate.literal('{"rows": '), dbt_gate.as_text(row_count), dbt_gate.literal(', ' ~ dbt_gate.json_text(figures)[1:])
        ])}) %}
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
    {% set outside = 'row_count < low or row_count > high or stray_groups > 0' %}
    {% set failures = 'count(' ~ dbt_gate.either(outside, 1) ~ ')' %}
    {% set sql %}
select {{ dbt_gate.finding(
    failures=failures, outcome=test.outcome, denominator='count(*)', observed='sum(row_count)',
    message=dbt_gate._volume_message(outside, failures), measures=dbt_gate.measures_sql(measures),
) }}
from (
    {{ dbt_gate.indented(days | trim, 4) }}
) as judged_days
    {%- endset %}
    {{ return({
        'sql': sql,
        'query': 'select judged_day, row_count, low, high from (' ~ days ~ '\n) as judged_days where ' ~ outside,
        'breakdown': {'title': 'Groups outside their bands', 'query': dbt_gate.stray_groups_sql(test, subject, strays)} if strays else none,
    }) }}
{% endmacro %}


{% macro _band_sql(day, band, stray_groups, comparison) -%}
    select {{ dbt_gate.date_value(day) }} as judged_day, {{ dbt_gate.text_value(day) }} as day_text
    {%- for end in ('low', 'high') %}, cast({{ band.get(end, 'null') }} as {{ dbt.type_bigint() }}) as {{ end }}{% endfor -%}
    , {{ stray_groups }} as stray_groups, {{ dbt_gate.text_value(comparison) }} as comparison
{%- endmacro %}


{#- The largest first. -#}
{% macro _stray_groups(bands) %}
    {% set strays = [] %}
    {% for band in bands if band.rows < band.low or band.rows > band.high %}{% do strays.append(band) %}{% endfor %}
    {#- The largest first. Equal ones keep their order. -#}
    {{ return(strays | reverse | sort(attribute='median') | reverse | list) }}
{% endmacro %}


{#- The message tells of one day: the first that strays, or else the last. -#}
{% macro _volume_message(outside, failures) %}
    {% set told = dbt_gate.sentence('{} has {} rows{}', 'day_text', dbt_gate.figure('row_count'), 'comparison') %}
    {% set alarm = dbt_gate.joined([
        dbt_gate.either('count(*) > 1', dbt_gate.sentence('{} of {} days are outside their bands. ', failures, 'count(*)')),
        'min(' ~ dbt_gate.either(outside, told) ~ ')',
        dbt_gate.literal(' Check the load, or put the day in a `calendar`.'),
    ]) %}
    {% set unjudged = dbt_gate.either(
        'count(*) > 1 and count(low) < count(*)', dbt_gate.sentence('{} of {} days are not judged. ', 'count(*) - count(low)', 'count(*)')
    ) %}
    {{ return(dbt_gate.either(failures ~ ' > 0', alarm, dbt_gate.joined([unjudged, 'max(' ~ told ~ ')']))) }}
{% endmacro %}


{#- What follows "2026-03-02 has 9 rows". -#}
{% macro _volume_words(view, day, band) %}
    {% if not band %}{{ return(', and ' ~ dbt_gate.why_unjudged(view, day)) }}{% endif %}
    {% set weekday = modules.datetime.date.fromisoformat(day).strftime('%A') %}
    {% set forecast = '' if band.expected is none else ' the forecast ' ~ dbt_gate.with_commas(band.expected) ~ ',' %}
    {{ return('. The median of earlier {}s is {},{} and the band {} to {}.'.format(
        weekday, dbt_gate.with_commas(band.median), forecast, dbt_gate.with_commas(band.low), dbt_gate.with_commas(band.high)
    )) }}
{% endmacro %}


{% macro _group_words(label, by, counts, bands, strays) %}
    {% set unjudged = counts | reject('in', bands | map(attribute='group') | list) | list | length %}
    {% set words = ' By {}, {} of {} groups are outside their bands'.format(by | join(', '), strays | length, bands | length) %}
    {% if strays %}
        {% set largest = strays[0] %}
        {{ return(words ~ ': one has {} rows, against a band of {} to {}. {} names them.'.format(
            dbt_gate.with_commas(largest.rows), dbt_gate.with_commas(largest.low), dbt_gate.with_commas(largest.high),
            dbt_gate.command('explain ' ~ label)
        )) }}
    {% endif %}
    {{ return(words ~ ('; {} more are too new or irregular to judge.'.format(unjudged) if unjudged else '.')) }}
{% endmacro %}
