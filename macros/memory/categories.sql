{#- How a column's categories differ from those of earlier days, each as words to follow its name. See `profiled`. -#}
{% macro category_moves(figures, before, args) %}
    {% set before = before | selectattr('distinct') | list %}
    {% if not figures.get('distinct') or before | length < dbt_gate.fewest_days() %}{{ return([]) }}{% endif %}

    {% set most, counts = dbt_gate.most_categories(), before | map(attribute='distinct') | list %}
    {% if figures.distinct > most >= 2 * counts | max or (figures.distinct == 1 and 'categories' in figures and counts | min > most) %}
        {{ return(['has {:,} distinct values, against a usual {:,.0f}'.format(figures.distinct, dbt_gate.median_of(counts))]) }}
    {% endif %}

    {% set earlier = before | selectattr('categories') | map(attribute='categories') | list %}
    {% if 'categories' not in figures or earlier | length < dbt_gate.fewest_days() %}{{ return([]) }}{% endif %}
    {% set tonight, rows = figures.categories, figures.categories.values() | sum %}
    {% set shares = dbt_gate.shares_by_category(earlier) %}

    {% set moves = [] %}
    {% for category, series in shares.items() %}
        {% set share = tonight.get(category, 0) / rows %}
        {#- Most categories are rare ones within their own range, which no default band can object to. -#}
        {% set band = dbt_gate.share_band(series, rows, args.max_shift, 0.1) if share > 0.1 or series | max > 0.1 or series | min or args.max_shift %}
        {#- Absence is news only of a category that comes every day, at a steady share that makes several rows tonight. -#}
        {% if not share and series | min * rows >= 5 and series | min >= band.usual / 3 %}
            {% do moves.append('has lost a category that usually has {usual:.1%} of rows'.format(**band)) %}
        {% elif band and dbt_gate.is_outside(share, band) %}
            {% do moves.append('has a category at {:.1%} of rows, against a usual {usual:.1%}'.format(share, **band)) %}
        {% endif %}
    {% endfor %}
    {{ return(dbt_gate.new_categories(tonight, shares, args) + moves[:3]) }}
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


{#- In a settled set any newcomer is news. Where categories come for a day and go, only a large share of them is. -#}
{% macro new_categories(tonight, shares, args) %}
    {% set new, passing = [], [] %}
    {% for category, count in tonight.items() if category not in shares %}{% do new.append(count) %}{% endfor %}
    {% if not new %}{{ return([]) }}{% endif %}
    {% for series in shares.values() if series | select | list | length == 1 %}{% do passing.append(series) %}{% endfor %}

    {% set rows = tonight.values() | sum %}
    {% set share = new | sum / rows %}
    {% if passing and share <= dbt_gate.share_band(zip(*passing) | map('sum') | list, rows, args.max_shift, 0.1).high %}{{ return([]) }}{% endif %}
    {{ return(['has {} new {}, with {:,} of {:,} rows'.format(new | length, 'category' if new | length == 1 else 'categories', new | sum, rows)]) }}
{% endmacro %}
