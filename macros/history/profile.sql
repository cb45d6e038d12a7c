{#-
    What `distribution` keeps of each day: {day: {rows, columns: {name: figures}}}. A column's figures are
      nulls           blank text counts too
      median, range   of a number, to three digits. The range is from the 10th to the 90th percentile.
      commonest       of a number: the rows of its commonest value
      distinct        of a text, a boolean, an enum or a uuid: how many values it has
      categories      where those are few, the rows of each, by a short hash
      common          otherwise the same for the common ones alone: see `least_common`
    They reach the ledger, so none may give a row's value away: a few numbers have no median, and a rare value among many no hash.
-#}
{% macro profiled(test, view) %}
    {% set columns, days = test.args.columns, {} %}
    {% for day in view.days %}{% do days.update({day: {'rows': 0, 'columns': {}}}) %}{% endfor %}

    {% for row in dbt_gate.named_rows(dbt_gate.profile_sql(columns, view)) %}
        {% set day = days[row['row_day'] | string] %}
        {% do day.update({'rows': row['row_count'] | int}) %}
        {% for column in columns %}
            {% set n = '_' ~ loop.index %}
            {% set figures = {'nulls': day.rows - row['filled' ~ n] | int} %}
            {% if dbt_gate.is_category(column) %}
                {% do figures.update({'distinct': row['distinct' ~ n] | int}) %}
            {% elif dbt_gate.is_quantity(column) and row['filled' ~ n] >= 10 %}
                {% for name in ('median', 'range') %}{% do figures.update({name: dbt_gate.three_digits(row[name ~ n])}) %}{% endfor %}
            {% endif %}
            {% do day.columns.update({column.name: figures}) %}
        {% endfor %}
    {% endfor %}

    {% for column in columns %}
        {% if dbt_gate.is_category(column) %}{% do dbt_gate._count_categories(test, view, column, days) %}{% endif %}
        {% if dbt_gate.is_quantity(column) %}{% do dbt_gate._count_commonest(view, column, days) %}{% endif %}
    {% endfor %}
    {{ return(days) }}
{% endmacro %}


{% macro is_quantity(column) %}{{ return(column.kind in ('integer', 'decimal', 'float')) }}{% endmacro %}

{% macro is_category(column) %}{{ return(column.kind in ('text', 'boolean', 'other')) }}{% endmacro %}

{% macro most_categories() %}{{ return(25) }}{% endmacro %}

{#- The fewest rows, of so many that are filled, that make a value common. -#}
{% macro least_common(filled) %}{{ return([dbt_gate.handful(), (filled + 99) // 100] | max) }}{% endmacro %}

{% macro three_digits(number) %}{{ return(dbt_gate.significant(number | float, 3)) }}{% endmacro %}


{% macro profiled_value(column) -%}
    {%- if dbt_gate.is_quantity(column) -%}
        cast({{ dbt_gate.safe_number(column) }} as {{ dbt_gate.engine().double }})
    {%- elif dbt_gate.is_category(column) -%}
        case when trim({{ dbt_gate.as_text(column.sql) }}) <> '' then {{ dbt_gate.as_text(column.sql) }} end
    {%- else -%}
        {{ column.sql }}
    {%- endif -%}
{%- endmacro %}


{% macro profile_sql(columns, view) -%}
select
    row_day,
    {%- for column in columns %}
    {%- set n = loop.index %}
    count(value_{{ n }}) as filled_{{ n }},
    {%- if dbt_gate.is_category(column) %}
    count(distinct value_{{ n }}) as distinct_{{ n }},
    {%- elif dbt_gate.is_quantity(column) %}
    {%- set percentile = 'percentile_cont(%s) within group (order by value_' ~ n ~ ')' %}
    {{ percentile | format(0.5) }} as median_{{ n }},
    {{ percentile | format(0.9) }} - {{ percentile | format(0.1) }} as range_{{ n }},
    {%- endif %}
    {%- endfor %}
    count(*) as row_count
from (
    select
        {%- for column in columns %}
        {{ dbt_gate.profiled_value(column) }} as value_{{ loop.index }},
        {%- endfor %}
        {{ view.day }} as row_day
    from {{ view.rows }}
) as dated
group by row_day
{%- endmacro %}


{#- SQL for (row_day, category, row_count): the rows of each of a column's values. -#}
{% macro _value_counts(view, column) -%}
select row_day, category, count(*) as row_count
from (select {{ view.day }} as row_day, {{ dbt_gate.profiled_value(column) }} as category from {{ view.rows }}) as dated
where category is not null
group by row_day, category
{%- endmacro %}


{% macro _count_commonest(view, column, days) %}
    {% set sql = 'select row_day, max(row_count) as commonest from (\n' ~ dbt_gate._value_counts(view, column) ~ '\n) as counted group by row_day' %}
    {% for row in run_query(sql).rows %}
        {% set figures = days[row[0] | string].columns[column.name] %}
        {% if 'median' in figures %}{% do figures.update({'commonest': row[1] | int}) %}{% endif %}
    {% endfor %}
{% endmacro %}


{#- All values count on the days when a column has few, and they repeat. A quiet day's few customers are still no categories. -#}
{% macro _count_categories(test, view, column, days) %}
    {% set counts, most = [], dbt_gate.most_categories() %}
    {% for profile in dict(view.history, **days).values() if profile.columns.get(column.name, {}).get('distinct') %}
        {% do counts.append(profile.columns[column.name].distinct) %}
    {% endfor %}
    {% set usually_few = counts and dbt_gate.median_of(counts) <= most %}

    {% set listed, thresholds = {}, [] %}
    {% for day, profile in days.items() if profile.rows and profile.columns[column.name].distinct %}
        {% set figures = profile.columns[column.name] %}
        {% set filled = profile.rows - figures.nulls %}
        {% set is_whole = usually_few and figures.distinct <= [most, filled / 2] | min %}
        {% do listed.update({day: figures.setdefault('categories' if is_whole else 'common', {})}) %}
        {% do thresholds.append('when ' ~ dbt_gate.date_value(day) ~ ' then ' ~ (1 if is_whole else dbt_gate.least_common(filled))) %}
    {% endfor %}
    {% if not listed %}{{ return(none) }}{% endif %}

    {% set sql %}
select row_day, short_hash, sum(row_count) as row_count
from (
    select row_day, {{ dbt_gate.short_hash(test, ['category'], 4) }} as short_hash, row_count
    from (
        {{ dbt_gate.indented(dbt_gate._value_counts(view, column), 8) }}
    ) as counted
    where row_count >= case row_day {{ thresholds | join(' ') }} end
) as hashed
group by row_day, short_hash
order by row_day, short_hash
    {%- endset %}
    {% for row in run_query(sql).rows %}{% do listed[row[0] | string].update({row[1]: row[2] | int}) %}{% endfor %}
{% endmacro %}
