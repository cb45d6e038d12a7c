{#-
    How far a figure may stray from its own history. A band that the user wrote is exact. Otherwise the default is the
    narrowest, and it widens with the series' spread. Spreads are read from quantiles, since a bad day that only drew a
    warning is in the history too. benchmarks/baselines.py measures what the factors here cost and catch.
-#}

{#- With fewer days than this, a series has no spread to speak of. -#}
{% macro fewest_days() %}{{ return(3) }}{% endmacro %}


{% macro median_of(series) %}
    {% set ordered, last = series | sort, series | length - 1 %}
    {{ return((ordered[last // 2] + ordered[(last + 1) // 2]) / 2) }}
{% endmacro %}


{#- The value that `share` of the way along the sorted series has reached. It rounds down, so one outlier never sets it. -#}
{% macro quantile_of(series, share) %}
    {{ return((series | sort)[(share * (series | length - 1)) | int]) }}
{% endmacro %}


{#- By what factor, up or down, each of a series of positive numbers is off their median. -#}
{% macro factors_off(series) %}
    {% set median, factors = dbt_gate.median_of(series), [] %}
    {% for value in series %}{% do factors.append([value / median, median / value] | max) %}{% endfor %}
    {{ return(factors) }}
{% endmacro %}


{#- The lowest and highest ratio to the usual value. Rises get more room, since rushes are common and it is loss that hurts. -#}
{% macro ratio_band(factors, args, narrowest) %}
    {% set spread = dbt_gate.quantile_of(factors, 0.75) if factors else 1 %}
    {{ return({
        'low': [narrowest.low, spread ** -2] | min if args.min_ratio is none else args.min_ratio | float,
        'high': [narrowest.high, spread ** 3] | max if args.max_ratio is none else args.max_ratio | float,
    }) }}
{% endmacro %}


{#- How far chance alone can move a share of so many rows: four standard errors. -#}
{% macro sampling_error(share, rows) %}
    {{ return(4 * (share * (1 - share) / rows) ** 0.5) }}
{% endmacro %}


{#- The band of the share of NULLs. It never widens more than halfway from its common highs to all, so a column that is lost whole shows. -#}
{% macro null_band(series, rows, written) %}
    {% set usual, top = dbt_gate.median_of(series), dbt_gate.quantile_of(series, 0.9) %}
    {% set widened = [usual + [3 * (top - usual), dbt_gate.sampling_error(usual, rows)] | max, (top + 1) / 2] | min %}
    {{ return({'usual': usual, 'low': 0, 'high': [usual + 0.05, widened] | max if written is none else usual + written | float}) }}
{% endmacro %}


{#- How far a category's share may move, given how far the shares moved on earlier days. -#}
{% macro shift_bound(swings, rows, written) %}
    {{ return([0.1, 3 * dbt_gate.quantile_of(swings, 0.9), dbt_gate.sampling_error(0.5, rows)] | max if written is none else written | float) }}
{% endmacro %}


{#- The band of a number. Ratios mean nothing for a series that touches zero, which may move by `scale` instead. -#}
{% macro number_band(series, scale, args) %}
    {% set usual, sizes = dbt_gate.median_of(series), series | map('abs') | list %}
    {% set exact = args.min_ratio is not none and args.max_ratio is not none and usual != 0 %}
    {% if series | min > 0 or series | max < 0 or exact %}
        {% set ratios = dbt_gate.ratio_band([] if exact else dbt_gate.factors_off(sizes), args, {'low': 1 / 3, 'high': 3}) %}
        {% set ends = [usual * ratios.low, usual * ratios.high] | sort %}
    {% else %}
        {% set reach = [scale, 3 * dbt_gate.quantile_of(sizes, 0.9)] | max %}
        {% set ends = [usual - reach, usual + reach] %}
    {% endif %}
    {{ return({'usual': usual, 'low': ends[0], 'high': ends[1]}) }}
{% endmacro %}


{#- Rounded, so that a value on the very edge is inside whatever the floats make of it. -#}
{% macro is_outside(value, band) %}
    {{ return((value - band.low) | round(12) < 0 or (value - band.high) | round(12) > 0) }}
{% endmacro %}


{% macro is_outside_all(value, bands) %}
    {% for band in bands if not dbt_gate.is_outside(value, band) %}{{ return(false) }}{% endfor %}
    {{ return(true) }}
{% endmacro %}
