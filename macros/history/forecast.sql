{#-
    How many rows a day should have. A series is a list of row counts for consecutive days, with none for a day that is unknown.
    A day without rows was a closed day or a lost one, and says nothing of an open day.

    benchmarks/counts.py measures what the factors here cost and catch.
-#}

{#- A forecast draws on so many weeks, and its band on the errors of as many. -#}
{% macro forecast_weeks() %}{{ return(8) }}{% endmacro %}


{#- So few rows come and go by chance. -#}
{% macro handful() %}{{ return(5) }}{% endmacro %}


{#-
    For each day of a series, from the days before it alone:
      expected   the weekday's median, times the level of the last days against their own weekdays' medians
      errors     how far off that turned out to be: 0.25 for 80 or 125 rows against 100
-#}
{% macro forecasts(series, weeks) %}
    {% set expected, levels, errors = [], [], [] %}
    {% for rows in series %}
        {% set same_weekday = dbt_gate.last_of(series[loop.index0 % 7:loop.index0:7], weeks) | select | list %}
        {% set median = dbt_gate.median_of(same_weekday) if same_weekday else none %}
        {% set forecast = median * dbt_gate._recent_level(levels) if median else none %}
        {% do expected.append(forecast) %}
        {% do levels.append(rows / median if rows and median else none) %}
        {% do errors.append([rows / forecast, forecast / rows] | max - 1 if rows and median else none) %}
    {% endfor %}
    {{ return({'expected': expected, 'errors': errors}) }}
{% endmacro %}


{#- Halfway between the last two days and the last week. The 1 among them keeps a single odd day from setting either. -#}
{% macro _recent_level(levels) %}
    {% set two_days = dbt_gate.median_of(dbt_gate.last_of(levels, 2) | select | list + [1]) %}
    {% set week = dbt_gate.median_of(dbt_gate.last_of(levels, 7) | select | list + [1]) %}
    {{ return((two_days * week) ** 0.5) }}
{% endmacro %}


{#-
    {median, expected, low, high} for the day at `place` in the series, or nothing while there is too little history.
    `room` multiplies the reach of a default band.
-#}
{% macro volume_band(series, forecasts, place, args, room=1) %}
    {% set weeks = args.weeks | int %}
    {% set same_weekday = dbt_gate.last_of(series[place % 7:place:7], weeks) | reject('none') | list %}
    {% set usually_open = same_weekday and dbt_gate.median_of(same_weekday) > 0 %}
    {% set counts = same_weekday | select | list if usually_open else same_weekday %}
    {% set known_days = series[:place] | reject('none') | list | length %}
    {% if counts | length < [weeks, 2] | min or known_days < dbt_gate.fewest_days() %}{{ return({}) }}{% endif %}

    {% set median = dbt_gate.median_of(counts) %}
    {% set band = dbt_gate._default_band(median, forecasts, place, room) %}
    {% set low = band.low if args.min_ratio is none else median * args.min_ratio | float %}
    {% set high = band.high if args.max_ratio is none else median * args.max_ratio | float %}
    {% set written = args.min_ratio is not none or args.max_ratio is not none %}
    {% if written %}
        {#- The end that is not written gives way, should the level have taken it past the median. -#}
        {% set low, high = [low, median] | min, [high, median] | max %}
    {% endif %}
    {{ return({
        'median': median | int if median == median | int else median,
        'expected': none if written or band.expected is none else dbt_gate.rounded(band.expected),
        'low': low | round(6) | round(0, 'ceil') | int,
        'high': high | round(6) | int,
    }) }}
{% endmacro %}


{#- Rises get more room than falls, since rushes are common and it is loss that hurts. -#}
{% macro _default_band(median, forecasts, place, room) %}
    {% set handful = dbt_gate.handful() %}
    {% if median == 0 %}{{ return({'expected': none, 'low': 0, 'high': handful}) }}{% endif %}

    {% set recent = dbt_gate.last_of(forecasts.errors[:place], 7 * dbt_gate.forecast_weeks()) %}
    {% set errors = recent | reject('none') | list %}
    {% set error = dbt_gate._usual_error(errors, recent[(recent | length) % 7::7] | reject('none') | list) %}
    {% set is_proven = errors | length >= 21 %}
    {% set expected = forecasts.expected[place] if is_proven else median %}

    {% set reach = room * (0.1 + 3 * error) %}
    {#- A small count varies by its square root, unless this one has shown that it is steadier. -#}
    {% set chance = [handful, room * [3.5 * expected ** 0.5, 6 * error * expected] | min] | max %}
    {% set lows = [expected / (1 + reach), expected - chance] %}
    {% set highs = [expected * (1 + 1.5 * reach), expected + chance] %}
    {% if not is_proven %}
        {% do lows.append(0.5 * median) %}
        {% do highs.append(1.5 * median) %}
    {% endif %}
    {{ return({
        'expected': expected if is_proven else none,
        'low': 0 if median < handful else [lows | min, 1] | max,
        'high': highs | max,
    }) }}
{% endmacro %}


{#- Eight Sundays tell little by themselves, so their own error counts only where it is clearly above that of all days. -#}
{% macro _usual_error(errors, weekday_errors) %}
    {% set overall = dbt_gate.median_of(errors) if errors else 0 %}
    {% set own = dbt_gate.median_of(weekday_errors) if weekday_errors | length >= dbt_gate.fewest_days() else 0 %}
    {{ return([overall, own * 2 / 3] | max) }}
{% endmacro %}
