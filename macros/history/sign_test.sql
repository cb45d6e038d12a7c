{#-
    Whether a difference that keeps one sign is more than chance: a two-sided sign test over the last 30 published nights
    and tonight. A night with no difference takes no side. The test is repeated every night, so its level is a strict
    1 in 10,000: 15 nights running reach it, and so do 26 of 30.

    Gives a sentence for each sign of tonight's difference that would reach the level: {'>': ..., '<': ...}.
-#}
{% macro drift_warnings(test, day) %}
    {% set history = dbt_gate.remembered(test, dbt_gate.days_from(day, [-366])[0], day) %}
    {% set differences = dbt_gate.figures_on(history, dbt_gate.last_of(history | sort, 29)) | map(attribute='difference') | select | list %}
    {% set nights, warnings = differences | length + 1, {} %}
    {% for sign, side in (('>', 'above'), ('<', 'below')) %}
        {% set alike = differences | select(sign, 0) | list | length + 1 %}
        {% if 2 * dbt_gate.chance_of_at_least(alike, nights) < 0.0001 %}
            {% do warnings.update({sign:
                ' But the total was ' ~ side ~ ' it on ' ~ alike ~ ' of the last ' ~ nights ~ ' nights that differed, which is no chance. '
                ~ 'Look for a small, steady leak, such as rounding or a fee.'
            }) %}
        {% endif %}
    {% endfor %}
    {{ return(warnings) }}
{% endmacro %}


{#- The chance of at least so many heads in so many tosses of a fair coin. -#}
{% macro chance_of_at_least(heads, tosses) %}
    {% set ways = [1] %}
    {% for tails in range(tosses - heads) %}{% do ways.append(ways[-1] * (tosses - tails) // (tails + 1)) %}{% endfor %}
    {{ return(ways | sum / 2 ** tosses) }}
{% endmacro %}
