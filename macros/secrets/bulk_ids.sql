{#-
    A column of long ids would send every row to the closer look, though only the share of them that could be cards
    matters. So where a column has very many bare numbers of one length, that share is taken from a sample first.
-#}

{#- {column name: the lengths at which its bare numbers are plainly ids}. -#}
{% macro bulk_ids(subject, rows, columns) %}
    {% set fewest_sampled = 500 %}
    {% set columns = columns | selectattr('kind', 'in', ['text', 'integer', 'decimal']) | list %}
    {% if not columns or subject.get('count', fewest_sampled * 100) < fewest_sampled * 100 %}{{ return({}) }}{% endif %}

    {% set ids = {} %}
    {% for column in dbt_gate._columns_of_numbers(rows, columns) %}
        {% set text = dbt_gate.searchable_text('searched.' ~ column.sql, column.kind) %}
        {% set sql %}
select length(digits) as size, count(*) as numbers, count(case when {{ dbt_gate.could_be_card('digits', 'padded') }} then 1 end) as passing
from (
    select distinct {{ text }} as digits, lpad({{ text }}, 19, '0') as padded
    from {{ rows }} as searched
    where case when {{ dbt_gate._is_sampled(text) }} then {{ dbt_gate._is_bare_number(text) }} end
) as sampled
group by length(digits)
        {%- endset %}
        {% for row in run_query(sql).rows if row[1] | int >= fewest_sampled and row[2] | int <= dbt_gate.chance_share() * row[1] | int %}
            {% do ids.setdefault(column.name, []).append(row[0] | int) %}
        {% endfor %}
    {% endfor %}
    {{ return(ids) }}
{% endmacro %}


{#- `suspicion`, but false for most ids of these lengths. One in a thousand stays, as lookalikes of the column's other numbers. -#}
{% macro unless_bulk_id(text, kind, lengths, suspicion) -%}
    {%- if not lengths %}{{ return(suspicion) }}{% endif -%}
    case
            when {{ dbt_gate.byte_length(text) }} in ({{ lengths | sort | join(', ') }})
                {%- if kind == 'text' %} and {{ dbt_gate.matches(text, '^[0-9]+$') }}{% endif %}
                {%- if kind == 'decimal' %} and {{ text }} not like '%.%'{% endif %} then {{ text }} like '%137_'
            else {{ suspicion }}
        end
{%- endmacro %}


{#- One number in a hundred, picked by the two digits before the check digit. -#}
{% macro _is_sampled(text) %}{{ return(text ~ " like '%37_'") }}{% endmacro %}


{% macro _is_bare_number(text) %}{{ return(dbt_gate.matches(text, '^' ~ dbt_gate.first_group() ~ '[0-9]{10,15}$')) }}{% endmacro %}


{#- Those whose first rows are often bare numbers. Where ids end alike, the sample would hold more of them than of any cards. -#}
{% macro _columns_of_numbers(rows, columns) %}
    {% set sql %}
select
    {%- for column in columns %}
    {%- set text = dbt_gate.searchable_text('searched.' ~ column.sql, column.kind) %}
    count(case when {{ dbt_gate._is_bare_number(text) }} then 1 end) as numbers_{{ loop.index }},
    count(case when {{ dbt_gate._is_sampled(text) }} then 1 end) as sampled_{{ loop.index }}{{ ',' if not loop.last }}
    {%- endfor %}
from (select {{ dbt_gate.column_list(columns) }} from {{ rows }} as all_rows limit 1000) as searched
    {%- endset %}
    {% set counts, found = dbt_gate.named_rows(sql)[0], [] %}
    {% for column in columns %}
        {% set numbers, sampled = counts['numbers_' ~ loop.index] | int, counts['sampled_' ~ loop.index] | int %}
        {% if numbers >= 100 and sampled <= 25 %}{% do found.append(column) %}{% endif %}
    {% endfor %}
    {{ return(found) }}
{% endmacro %}
