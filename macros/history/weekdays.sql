{#- Which earlier days a day is compared with: those of all weekdays, less the weekdays that differ from its own. -#}

{% macro weekday_of(day) %}{{ return(modules.datetime.date.fromisoformat(day).weekday()) }}{% endmacro %}


{#-
    The weekdays on which a figure is clearly not what it is on `weekday`. `values` and `weekdays` describe the same days.
    The medians must be further apart than `least`, and than three times what days stray from their own weekday's.
-#}
{% macro unlike_weekdays(values, weekdays, weekday, least) %}
    {% if weekday not in weekdays or values | max - values | min <= least %}{{ return([]) }}{% endif %}

    {% set by_weekday, medians, strays = {}, {}, [] %}
    {% for value in values %}{% do by_weekday.setdefault(weekdays[loop.index0], []).append(value) %}{% endfor %}
    {% for other, series in by_weekday.items() %}
        {% set median = dbt_gate.median_of(series) %}
        {% do medians.update({other: median}) %}
        {#- A weekday on which the figure is always zero would make a rare category look steady. -#}
        {% for value in series if series | length > 1 and (value or median) %}{% do strays.append((value - median) | abs) %}{% endfor %}
    {% endfor %}

    {% set gap, unlike = [least, 3 * dbt_gate.quantile_of(strays or [0], 0.75)] | max, [] %}
    {% for other, median in medians.items() if (median - medians[weekday]) | abs > gap %}{% do unlike.append(other) %}{% endfor %}
    {{ return(unlike) }}
{% endmacro %}


{#-
    The lists of days that tonight must differ from, to have moved. Each of `days` has a `weekday`.
    One or two days that are alike may have been odd themselves, so then tonight must differ from all days as well.
-#}
{% macro baselines_for(days, unlike) %}
    {% set alike = days | rejectattr('weekday', 'in', unlike) | list %}
    {{ return([alike] if alike | length >= dbt_gate.fewest_days() else [alike, days]) }}
{% endmacro %}


{#- The same for one figure of the days, as lists of its values. There are none while too few days have it. -#}
{% macro figure_baselines(name, tonight, before, least) %}
    {% set days = before | selectattr(name, 'defined') | list %}
    {% if days | length < dbt_gate.fewest_days() %}{{ return([]) }}{% endif %}

    {% set values, weekdays = days | map(attribute=name) | list, days | map(attribute='weekday') | list %}
    {% set baselines = [] %}
    {% for baseline in dbt_gate.baselines_for(days, dbt_gate.unlike_weekdays(values, weekdays, tonight.weekday, least)) %}
        {% do baselines.append(baseline | map(attribute=name) | list) %}
    {% endfor %}
    {{ return(baselines) }}
{% endmacro %}
