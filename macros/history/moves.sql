{#-
    How one column differs from earlier days. `tonight` and each of `before` are as `column_days` gives them.
    Each `..._moves` macro gives a list of words to follow the column's name, or none if it cannot judge.
-#}

{#- A column's figures (see `profiled`) on the days that have it, with the weekday, the rows and the shares that follow from them. -#}
{% macro column_days(days, name) %}
    {% set found = [] %}
    {% for day in days if name in day.columns %}
        {% set figures = dict(day.columns[name], weekday=day.weekday, rows=day.rows) %}
        {% do figures.update({'filled': day.rows - figures.nulls, 'null_share': figures.nulls / day.rows}) %}
        {% if 'commonest' in figures %}{% do figures.update({'commonest_share': figures.commonest / figures.filled}) %}{% endif %}
        {% do found.append(figures) %}
    {% endfor %}
    {{ return(found) }}
{% endmacro %}


{% macro null_moves(tonight, before, args) %}
    {% set baselines = dbt_gate.figure_baselines('null_share', tonight, before, 0.02) %}
    {% if not baselines %}{{ return(none) }}{% endif %}

    {% set bands = [] %}
    {% for series in baselines %}{% do bands.append(dbt_gate.null_band(series, tonight.rows, args.max_null_rise)) %}{% endfor %}
    {% if not dbt_gate.is_outside_all(tonight.null_share, bands) %}{{ return([]) }}{% endif %}
    {{ return(['is NULL or blank in {} of rows, against a usual {} and a bound of {}'.format(
        dbt_gate.share_text(tonight.null_share), dbt_gate.share_text(bands[0].usual), dbt_gate.share_text(bands[0].high)
    )]) }}
{% endmacro %}


{% macro value_moves(column, tonight, before, args) %}
    {% if dbt_gate.is_category(column) %}{{ return(dbt_gate.category_moves(tonight, before, args)) }}{% endif %}

    {% set before = before | selectattr('median', 'defined') | list %}
    {% if 'median' not in tonight or before | length < dbt_gate.fewest_days() %}{{ return(none) }}{% endif %}
    {{ return(
        dbt_gate._number_moves('median', 'range', tonight, before, args)
        + dbt_gate._number_moves('range', 'median', tonight, before, args)
        + dbt_gate._commonest_moves(tonight, before, args)
    ) }}
{% endmacro %}


{#- `other` is the figure that gives this one a scale, where it touches zero. -#}
{% macro _number_moves(name, other, tonight, before, args) %}
    {% set scale = dbt_gate.median_of(before | map(attribute=other) | map('abs') | list) %}
    {% set smallest = before | map(attribute=name) | map('abs') | min %}
    {% set bands = [] %}
    {% for series in dbt_gate.figure_baselines(name, tonight, before, smallest / 4) %}
        {% do bands.append(dbt_gate.number_band(series, scale, args)) %}
    {% endfor %}
    {% if not dbt_gate.is_outside_all(tonight[name], bands) %}{{ return([]) }}{% endif %}
    {{ return(['has a {} of {}, against a usual {} and a band of {} to {}'.format(
        name, dbt_gate.with_commas(tonight[name]), dbt_gate.with_commas(dbt_gate.significant(bands[0].usual, 12)),
        dbt_gate.with_commas(dbt_gate.three_digits(bands[0].low)), dbt_gate.with_commas(dbt_gate.three_digits(bands[0].high))
    )]) }}
{% endmacro %}


{#- A code that vanishes, or a default that floods in. Which value is the commonest is left aside, since a price may change. -#}
{% macro _commonest_moves(tonight, before, args) %}
    {% set bands = [] %}
    {% for series in dbt_gate.figure_baselines('commonest_share', tonight, before, 0.02) %}
        {% set usual, swings = dbt_gate.median_of(series), [] %}
        {% for share in series %}{% do swings.append((share - usual) | abs) %}{% endfor %}
        {% set reach = dbt_gate.shift_bound(swings, tonight.filled, args.max_shift) %}
        {% do bands.append({'usual': usual, 'low': usual - reach, 'high': usual + reach}) %}
    {% endfor %}
    {% if not bands or not dbt_gate.is_outside_all(tonight.commonest_share, bands) %}{{ return([]) }}{% endif %}
    {{ return(['has its commonest value in {} of rows, against a usual {}'.format(
        dbt_gate.share_text(tonight.commonest_share), dbt_gate.share_text(bands[0].usual)
    )]) }}
{% endmacro %}
