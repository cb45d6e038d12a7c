{#- How a column's categories differ from those of earlier days. See moves.sql. -#}
{% macro category_moves(tonight, before, args) %}
    {% set before = before | selectattr('distinct') | list %}
    {% if not tonight.distinct or before | length < dbt_gate.fewest_days() %}{{ return(none) }}{% endif %}
    {% set recount = dbt_gate._distinct_moves(tonight, before) %}
    {% if recount %}{{ return(recount) }}{% endif %}

    {% set days = [] %}
    {% for day in before if 'categories' in day or 'common' in day %}{% do days.append(dbt_gate._with_shares(day)) %}{% endfor %}
    {% if days | length < dbt_gate.fewest_days() %}{{ return(none) }}{% endif %}
    {% set tonight = dbt_gate._with_shares(tonight) %}

    {% set found = [] %}
    {% for baseline in dbt_gate.baselines_for(days, dbt_gate._weekdays_with_other_shares(days, tonight.weekday)) %}
        {% do found.append(dbt_gate._share_moves(tonight, baseline, days, args)) %}
    {% endfor %}
    {{ return([] if [] in found else found[0]) }}
{% endmacro %}


{#- A few values have become many, or many have become one. -#}
{% macro _distinct_moves(tonight, before) %}
    {% set most = dbt_gate.most_categories() %}
    {% set highest = before | map(attribute='distinct') | max %}
    {% set usual = dbt_gate.median_of(dbt_gate.figure_baselines('distinct', tonight, before, most)[0]) %}
    {% set burst = highest <= most and tonight.distinct > [most, 3 * highest] | max %}
    {% set collapsed = tonight.distinct == 1 and tonight.filled > most and usual > most %}
    {% if not (burst or collapsed) %}{{ return([]) }}{% endif %}
    {{ return(['has a distinct count of ' ~ dbt_gate.with_commas(tonight.distinct) ~ ', against a usual ' ~ dbt_gate.with_commas(dbt_gate.rounded(usual))]) }}
{% endmacro %}


{#- Adds `shares` by category, and `unlisted`: the share that a category can have and not be among them. -#}
{% macro _with_shares(day) %}
    {% set shares, filled = {}, day.filled %}
    {% for category, count in (day.get('categories') or day.common).items() %}{% do shares.update({category: count / filled}) %}{% endfor %}
    {{ return(dict(day, shares=shares, unlisted=0 if 'categories' in day else dbt_gate.least_common(filled) / filled)) }}
{% endmacro %}


{#- {category: its share on each of the days}, for the categories that came on at least `fewest` of them. -#}
{% macro _shares_by_category(days, fewest) %}
    {% set appearances, series = {}, {} %}
    {% for day in days %}
        {% for category in day.shares %}{% do appearances.update({category: appearances.get(category, 0) + 1}) %}{% endfor %}
    {% endfor %}
    {% for category, count in appearances.items() if count >= fewest %}
        {% set shares = series.setdefault(category, []) %}
        {% for day in days %}{% do shares.append(day.shares.get(category, 0)) %}{% endfor %}
    {% endfor %}
    {{ return(series) }}
{% endmacro %}


{% macro _weekdays_with_other_shares(days, weekday) %}
    {% set weekdays, unlike = days | map(attribute='weekday') | list, [] %}
    {#- A category that sets a weekday apart comes on most of its days. -#}
    {% for series in dbt_gate._shares_by_category(days, days | length // 7).values() %}
        {% do unlike.extend(dbt_gate.unlike_weekdays(series, weekdays, weekday, 0.02)) %}
    {% endfor %}
    {{ return(unlike) }}
{% endmacro %}


{#- `baseline` is the days that are like tonight, among all the `days`. -#}
{% macro _share_moves(tonight, baseline, days, args) %}
    {% set regulars, usual = dbt_gate._shares_by_category(baseline, baseline | length / 2), {} %}
    {% for category, series in regulars.items() %}{% do usual.update({category: dbt_gate.median_of(series)}) %}{% endfor %}

    {#- One large order swings whichever category it falls in, so all of them share the spread of each day's largest swing. -#}
    {% set swings = [] %}
    {% for day in baseline %}{% do swings.append(dbt_gate._shifts(day, usual).values() | list | sort | last | default(0)) %}{% endfor %}
    {% set reach = dbt_gate.shift_bound(swings, tonight.filled, args.max_shift) %}

    {% set newcomers = dbt_gate._newcomers(tonight, days, reach) %}
    {% set moves = [] %}
    {% for category, shift in dbt_gate._shifts(tonight, usual).items() if category not in newcomers %}
        {% if category not in tonight.shares and dbt_gate._is_missed(regulars[category], usual[category], tonight) %}
            {% do moves.append('has lost {}a category that usually has {} of rows'.format(
                'all or most of ' if tonight.unlisted else '', dbt_gate.share_text(usual[category])
            )) %}
        {% elif (shift - reach) | round(12) > 0 %}
            {% do moves.append('has a category at {} of rows, against a usual {}'.format(
                dbt_gate.share_text(tonight.shares.get(category, 0)), dbt_gate.share_text(usual.get(category, 0))
            )) %}
        {% endif %}
    {% endfor %}
    {% if not newcomers %}{{ return(moves[:3]) }}{% endif %}

    {% set noun = 'category' if newcomers | length == 1 else 'categories' %}
    {% set news = 'has {} new {}, with {} of {} rows'.format(
        newcomers | length, noun, dbt_gate.with_commas(newcomers.values() | sum), dbt_gate.with_commas(tonight.filled)
    ) %}
    {{ return([news] + moves[:3]) }}
{% endmacro %}


{#- {category: how far its share on the day is from the usual one}. -#}
{% macro _shifts(day, usual) %}
    {% set shifts = dict(usual) %}
    {% for category, share in day.shares.items() %}{% do shifts.update({category: (share - usual.get(category, 0)) | abs}) %}{% endfor %}
    {{ return(shifts) }}
{% endmacro %}


{#- Absence is news only of a category that comes every day, at a steady share that would be plain to see tonight. -#}
{% macro _is_missed(series, usual, tonight) %}
    {% set lowest = series | min %}
    {% set plain_to_see = lowest * tonight.filled >= dbt_gate.handful() and lowest >= 3 * tonight.unlisted %}
    {#- A few days must agree more closely than many. -#}
    {% set is_steady = lowest >= usual * (1 / 3 if series | length >= 10 else 2 / 3) %}
    {{ return(plain_to_see and is_steady) }}
{% endmacro %}


{#-
    {category: rows} of those that no earlier day had, which only days that list all their categories can tell.
    In a settled set any newcomer is news. Where categories come for a day and go, only a share beyond `reach` is.
-#}
{% macro _newcomers(tonight, days, reach) %}
    {% if tonight.unlisted or days | rejectattr('unlisted') | list | length < dbt_gate.fewest_days() %}{{ return({}) }}{% endif %}

    {% set known, new = dbt_gate._shares_by_category(days, 1), {} %}
    {% for category, count in tonight.categories.items() if category not in known %}{% do new.update({category: count}) %}{% endfor %}
    {% set is_settled = 1 not in known.values() | map('select') | map('list') | map('length') %}
    {{ return(new if is_settled or new.values() | sum / tonight.filled > reach else {}) }}
{% endmacro %}
