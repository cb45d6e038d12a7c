{#- The groups of a `volume` test's `by`. Their values may not reach the ledger, so each is known by a short hash. -#}

{% macro most_groups() %}{{ return(500) }}{% endmacro %}


{#- {day: {group: rows}} for the view's days, or none if a day has too many groups. -#}
{% macro group_counts(test, view) %}
    {% set sql %}
select row_day, short_hash, row_count, place
from (
    select row_day, short_hash, sum(row_count) as row_count, row_number() over (partition by row_day order by short_hash) as place
    from (
        select row_day, {{ dbt_gate._group_hash(test) }} as short_hash, count(*) as row_count
        from (select {{ view.day }} as row_day, {{ dbt_gate._group_columns(test) }} from {{ view.rows }}) as dated
        group by row_day, {{ dbt_gate.numbered_names(test.args.by, 'group') }}
    ) as hashed
    group by row_day, short_hash
) as counted
where place <= {{ dbt_gate.most_groups() + 1 }}
order by row_day, short_hash
    {%- endset %}
    {% set days, most = {}, dbt_gate.most_groups() %}
    {% for day in view.days %}{% do days.update({day: {}}) %}{% endfor %}
    {% for row in run_query(sql).rows %}
        {% if row[3] > most %}{{ return(none) }}{% endif %}
        {% do days[row[0] | string].update({row[1]: row[2] | int}) %}
    {% endfor %}
    {{ return(days) }}
{% endmacro %}


{#- {day: a list of {group, rows, median, low, high}}, for the groups that can be judged on it. -#}
{% macro group_bands(test, view, counts) %}
    {% set earlier, bands = [], {} %}
    {% for day in view.span %}
        {#- A day without any rows says nothing of one group. -#}
        {% do earlier.append(view.history.get(day, {}).get('groups') or none) %}
    {% endfor %}
    {% set appearances = {} %}
    {% for groups in earlier | select %}
        {% for group in groups %}{% do appearances.update({group: appearances.get(group, 0) + 1}) %}{% endfor %}
    {% endfor %}
    {% for day in view.days %}{% do bands.update({day: []}) %}{% endfor %}

    {% set fewest = [test.args.weeks | int, 2] | min %}
    {% set is_written = test.args.min_ratio is not none %}
    {% for group in appearances | sort if appearances[group] >= fewest %}
        {% set series = dbt_gate._group_series(earlier, group) %}
        {% set forecasts = dbt_gate.forecasts(series, view.forecast_weeks) %}
        {% for day in view.days if day not in view.special %}
            {% set place = view.span.index(day) %}
            {#- Every group is one more chance of a false alarm, so each gets twice the room. -#}
            {% set band = dbt_gate.volume_band(series, forecasts, place, test.args, room=2) %}
            {% if band and band.median > 0 and (is_written or dbt_gate._is_regular(series, forecasts, place, earlier)) %}
                {% do bands[day].append(dict(band, group=group, rows=counts[day].get(group, 0))) %}
            {% endif %}
        {% endfor %}
    {% endfor %}
    {{ return(bands) }}
{% endmacro %}


{#- A group's rows on each day. The days before it first came are unknown, and not empty. -#}
{% macro _group_series(earlier, group) %}
    {% set series, seen = [], [] %}
    {% for groups in earlier %}
        {% if groups and group in groups %}{% do seen.append(true) %}{% endif %}
        {% do series.append(groups.get(group, 0) if groups and seen else none) %}
    {% endfor %}
    {{ return(series) }}
{% endmacro %}


{#- Silence is news only of a group that has come often, and seldom pauses on days like this one. One long outage is one pause. -#}
{% macro _is_regular(series, forecasts, place, earlier) %}
    {% set start = [place - 7 * dbt_gate.forecast_weeks(), 0] | max %}
    {% set comparable, came = forecasts.expected[place] / 2, [] %}
    {% for rows in series[start:place] %}
        {% set expected = forecasts.expected[start + loop.index0] or rows %}
        {% if rows is not none and expected >= comparable %}{% do came.append('y' if rows else 'n') %}{% endif %}
    {% endfor %}
    {% set known_days = earlier[start:place] | select | list | length %}
    {% set has_come_often = came.count('y') >= [10, known_days / 2] | min %}
    {{ return(has_come_often and (came | join).count('ny') <= came | length / 25) }}
{% endmacro %}


{#- For `dbt-gate explain`, which may name the groups. One that is silent tonight is named from the published rows. -#}
{% macro stray_groups_sql(test, subject, strays) -%}
{%- set by, listed = test.args.by, [] -%}
{%- for day, bands in strays.items() %}{% for band in bands -%}
    {%- do listed.append('select {} as judged_day, {} as short_hash, {} as row_count, {} as low, {} as high'.format(
        dbt_gate.date_value(day), dbt_gate.text_value(band.group), band.rows, band.low, band.high
    )) -%}
{%- endfor %}{% endfor -%}
{%- set published = dbt_gate.history_of(subject.node) if subject.quarantined else none -%}
select judged_day, {% for name in by %}group_{{ loop.index }} as {{ dbt_gate.quoted(name) }}, {% endfor %}row_count, low, high
from (
    {{ listed[:100] | join('\n    union all ') }}
) as strays
left join (
    select {{ dbt_gate.numbered_names(by, 'group') }}, {{ dbt_gate._group_hash(test) }} as short_hash
    from (
        select distinct {{ dbt_gate._group_columns(test) }} from {{ subject.rows }} as tonight
        {%- if published %}
        union
        select distinct {{ dbt_gate._group_columns(test) }} from {{ published.sql }} as published
        {%- endif %}
    ) as known
) as named on named.short_hash = strays.short_hash
order by judged_day, low desc
{%- endmacro %}


{% macro _group_columns(test) %}
    {% set texts = [] %}
    {% for expression in test.args.by %}{% do texts.append(dbt_gate.as_text(dbt_gate.bracketed(expression))) %}{% endfor %}
    {{ return(dbt_gate.numbered_as(texts, 'group')) }}
{% endmacro %}


{% macro _group_hash(test) %}
    {% set parts = [] %}
    {% for expression in test.args.by %}
        {% do parts.extend(["'|'", dbt_gate.as_text(dbt.length('group_' ~ loop.index)), "':'", 'group_' ~ loop.index]) %}
    {% endfor %}
    {{ return(dbt_gate.short_hash(test, parts, 6)) }}
{% endmacro %}
