{#-
    What `distribution` keeps of each day: {day: {rows, columns: {name: figures}}}. A column's figures are
      nulls                   blank text counts too
      median, range           of a number, to three digits. The range is from the 10th to the 90th percentile.
      distinct, categories    of a text or a boolean: how many values, and the rows of each by a short hash
    They reach the ledger, so none may give a row's value away: a few numbers have no median, and many values no categories.
-#}
{% macro profiled(test, view) %}
    {% set columns, days = test.args.columns, {} %}
    {% for day in view.days %}{% do days.update({day: {'rows': 0, 'columns': {}}}) %}{% endfor %}

    {% for row in run_query(dbt_gate.profile_sql(columns, view)).rows %}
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

    {% for column in columns if dbt_gate.is_category(column) %}{% do dbt_gate.count_categories(test, view, column, days) %}{% endfor %}
    {{ return(days) }}
{% endmacro %}


{% macro is_quantity(column) %}{{ return(column.kind in ('integer', 'decimal', 'float')) }}{% endmacro %}

{% macro is_category(column) %}{{ return(column.kind in ('text', 'boolean')) }}{% endmacro %}

{% macro most_categories() %}{{ return(25) }}{% endmacro %}

{% macro three_digits(number) %}{{ return('%.3g' | format(number | float) | float) }}{% endmacro %}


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


{#- Add a column's categories to the days on which it has few, and they repeat. A quiet day's few customers are still no categories. -#}
{% macro count_categories(test, view, column, days) %}
    {% set counts, wanted = [], [] %}
    {% for profile in dict(view.history, **days).values() if profile.columns.get(column.name, {}).get('distinct') %}
        {% do counts.append(profile.columns[column.name].distinct) %}
    {% endfor %}
    {% if not counts or dbt_gate.median_of(counts) > dbt_gate.most_categories() %}{{ return(none) }}{% endif %}

    {% for day, profile in days.items() if profile.rows %}
        {% set figures = profile.columns[column.name] %}
        {% if 0 < figures.distinct <= [dbt_gate.most_categories(), (profile.rows - figures.nulls) / 2] | min %}
            {% do figures.update({'categories': {}}) %}
            {% do wanted.append(dbt_gate.date_value(day)) %}
        {% endif %}
    {% endfor %}
    {% if not wanted %}{{ return(none) }}{% endif %}

    {#- Sixteen bits tell the categories apart, and are too few to single out a person. -#}
    {% set hash = 'substr(' ~ dbt_gate.md5(dbt_gate.joined([dbt_gate.literal(test.slot), 'category'])) ~ ', 1, 4)' %}
    {% set sql %}
select row_day, short_hash, sum(row_count) as row_count
from (
    select row_day, {{ hash }} as short_hash, count(*) as row_count
    from (select {{ view.day }} as row_day, {{ dbt_gate.profiled_value(column) }} as category from {{ view.rows }}) as dated
    where category is not null and row_day in ({{ wanted | join(', ') }})
    group by row_day, category
) as hashed
group by row_day, short_hash
order by row_day, short_hash
    {%- endset %}
    {% for row in run_query(sql).rows %}
        {% do days[row[0] | string].columns[column.name].categories.update({row[1]: row[2] | int}) %}
    {% endfor %}
{% endmacro %}
