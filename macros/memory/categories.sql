{#- How a column's categories differ from those of earlier days, each as words to follow its name. See `profiled`. -#}
{% macro category_moves(figures, filled, before, args) %}
    {% set before = before | selectattr('distinct') | list %}
    {% if not figures.get('distinct') or before | length < dbt_gate.fewest_days() %}{{ return([]) }}{% endif %}

    {% set most, counts = dbt_gate.most_categories(), before | map(attribute='distinct') | list %}
    {% set burst = counts | max <= most and figures.distinct > [most, 3 * counts | max] | max %}
    {% set collapsed = figures.distinct == 1 and filled > most and dbt_gate.median_of(counts) > most %}
    {% if burst or collapsed %}
        {{ return(['has a distinct count of {:,}, against a usual {:,.0f}'.format(figures.distinct, dbt_gate.median_of(counts))]) }}
    {% endif %}

    {% set earlier = before | selectattr('categories') | map(attribute='categories') | list %}
    {% if 'categories' not in figures or earlier | length < dbt_gate.fewest_days() %}{{ return([]) }}{% endif %}
    {% set tonight, rows = figures.categories, figures.categories.values() | sum %}
    {% set shares = dbt_gate.shares_by_category(earlier) %}

    {% set usual, swings = {}, [] %}
    {% for category, series in shares.items() %}
        {% do usual.update({category: dbt_gate.median_of(series)}) %}
        {% set offs = [] %}
        {% for share in series %}{% do offs.append((share - usual[category]) | abs) %}{% endfor %}
        {% do swings.append(offs) %}
    {% endfor %}
    {#- One large order swings whichever category it falls in, so all of them share the spread of each day's largest swing. -#}
    {% set reach = dbt_gate.shift_bound(zip(*swings) | map('max') | list, rows, args.max_shift) %}

    {% set moves = [] %}
    {% for category, series in shares.items() %}
        {% set share = tonight.get(category, 0) / rows %}
        {#- Absence is news only of a category that comes every day, at a steady share that makes several rows tonight. -#}
        {% if not share and series | min * rows >= 5 and series | min >= usual[category] / 3 %}
            {% do moves.append('has lost a category that usually has {:.1%} of rows'.format(usual[category])) %}
        {% elif dbt_gate.is_outside(share - usual[category], {'low': -reach, 'high': reach}) %}
            {% do moves.append('has a category at {:.1%} of rows, against a usual {:.1%}'.format(share, usual[category])) %}
        {% endif %}
    {% endfor %}
    {{ return(dbt_gate.new_categories(tonight, shares, reach) + moves[:3]) }}
{% endmacro %}


{#- {category: its share on each of the days}. -#}
{% macro shares_by_category(days) %}
    {% set shares = {} %}
    {% for counts in days %}
        {% set rows, position = counts.values() | sum, loop.index0 %}
        {% for category, count in counts.items() %}
            {% set series = shares.setdefault(category, [0] * days | length) %}
            {% do series.pop(position) %}
            {% do series.insert(position, count / rows) %}
        {% endfor %}
    {% endfor %}
    {{ return(shares) }}
{% endmacro %}


{#- In a settled set any newcomer is news. Where categories come for a day and go, only a share beyond `reach` is. -#}
{% macro new_categories(tonight, shares, reach) %}
    {% set new, rows = [], tonight.values() | sum %}
    {% for category, count in tonight.items() if category not in shares %}{% do new.append(count) %}{% endfor %}
    {% set settled = 1 not in shares.values() | map('select') | map('list') | map('length') %}
    {% if not new or (not settled and new | sum / rows <= reach) %}{{ return([]) }}{% endif %}
    {{ return(['has {} new {}, with {:,} of {:,} rows'.format(new | length, 'category' if new | length == 1 else 'categories', new | sum, rows)]) }}
{% endmacro %}
