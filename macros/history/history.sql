{#-
    What a test measured on earlier published days, from `since` up to but not including `until`: {day: figures}.

    A test that remembers gives the measures {"days": {day: figures}}, for consecutive days, oldest first. If there are
    several, its denominator is their number. Only a publish that was not rolled back counts, and a day's newest
    publish wins, so a day counts once however often it was rerun and however many products share the model.
-#}
{% macro remembered(test, since, until) %}
    {% set runs, findings = dbt_gate.gate_table('runs'), dbt_gate.gate_table('findings') %}
    {% if not dbt_gate.table_exists(dbt_gate.gate_table('ledger_format')) %}{{ return({}) }}{% endif %}

    {#- The measures date themselves, since a run of a product without a window records none. -#}
    {% set first_day = dbt_gate.first_capture('measures', '"([0-9]{4}-[0-9]{2}-[0-9]{2})" *:') | trim %}
    {% set sql %}
with measured as (
    select format, run_id, denominator, measures, {{ first_day }} as first_day
    from {{ findings }}
    where slot = {{ dbt_gate.literal(test.slot) }}
        and {{ first_day }} < '{{ until }}'
        and ({{ first_day }} >= '{{ since }}' or (denominator > 1 and measures like '%"{{ since }}"%'))
),

standing as (
    select measured.*, row_number() over (partition by first_day, denominator order by measured.run_id desc) as newness
    from measured
    join {{ runs }} as published on published.run_id = measured.run_id and published.decision = 'publish'
    where not {{ dbt_gate.was_rolled_back(runs, 'published') }}
)

select format, measures from standing where newness = 1 order by run_id
    {%- endset %}

    {% set rows, days = run_query(sql).rows, {} %}
    {% if rows %}{% do dbt_gate.refuse_newer_format(rows | map(attribute=0) | max, findings) %}{% endif %}
    {% for row in rows %}
        {% for day, figures in fromjson(row[1]).days.items() if since <= day and day < until %}{% do days.update({day: figures}) %}{% endfor %}
    {% endfor %}
    {{ return(days) }}
{% endmacro %}


{#- `days` maps each day, oldest first, to SQL for its figures as JSON text. -#}
{% macro measures_sql(days) %}
    {% set parts = [] %}
    {% for day, figures in days.items() %}
        {% do parts.extend([dbt_gate.literal(('{"days": {' if loop.first else ', ') ~ '"' ~ day ~ '": '), figures]) %}
    {% endfor %}
    {{ return(dbt_gate.joined(parts + ["'}}'"])) }}
{% endmacro %}


{#- The days at these offsets from `day`, all as text. -#}
{% macro days_from(day, offsets) %}
    {% set start, days = modules.datetime.date.fromisoformat(day), [] %}
    {% for offset in offsets %}{% do days.append((start + modules.datetime.timedelta(days=offset)).isoformat()) %}{% endfor %}
    {{ return(days) }}
{% endmacro %}


{#- The figures of those `days` that `history` has. -#}
{% macro figures_on(history, days) %}
    {% set figures = [] %}
    {% for day in days if day in history %}{% do figures.append(history[day]) %}{% endfor %}
    {{ return(figures) }}
{% endmacro %}
