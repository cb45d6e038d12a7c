{#-
    A column of long ids would send every row to the closer look, though only the share of them that could be cards
    matters. So where a column has very many bare numbers of one length, that share is taken from a sample first.
-#}

{% macro fewest_sampled() %}{{ return(500) }}{% endmacro %}


{#- Of the first thousand rows. Where ids end alike, the sample would hold more of them than of any cards. -#}
{% macro most_sampled_of_first() %}{{ return(25) }}{% endmacro %}


{#- One number in a hundred, picked by the two digits before the check digit. -#}
{% macro is_sampled(text) %}{{ return(text ~ " like '%37_'") }}{% endmacro %}


{% macro is_bare_number(text) -%}
    ({{ dbt_gate.byte_length(text) }} between 14 and 19 and {{ dbt_gate.matches(text, '^' ~ dbt_gate.first_group() ~ '[0-9]+$') }})
{%- endmacro %}


{#- The lengths at which the column's bare numbers are plainly ids. -#}
{% macro lengths_of_ids(rows, column) %}
    {% set text = dbt_gate.searched_text(column) %}
    {% set is_sampled = 'mod(searched.' ~ column.sql ~ ', 1000) between 370 and 379' if column.kind == 'integer' else dbt_gate.is_sampled(text) %}
    {{ return(dbt_gate.sampled_lengths_of_ids(rows, text, is_sampled)) }}
{% endmacro %}


{#- The lengths at which the sample is large enough, and no more of its numbers could be cards than chance explains. -#}
{% macro sampled_lengths_of_ids(rows, digits, is_sampled) %}
    {% set sql %}
select length(digits) as size, count(*) as numbers, count(case when {{ dbt_gate.could_be_card('digits', 'padded') }} then 1 end) as passing
from (
    select distinct {{ digits }} as digits, lpad({{ digits }}, 19, '0') as padded
    from {{ dbt_gate.default__rare_rows(rows, 'case when ' ~ is_sampled ~ ' then ' ~ dbt_gate.is_bare_number(digits) ~ ' end') }}
) as sampled
group by length(digits)
    {%- endset %}
    {% set lengths = [] %}
    {% for row in run_query(sql).rows if row[1] | int >= dbt_gate.fewest_sampled() and row[2] | int <= dbt_gate.chance_share() * row[1] | int %}
        {% do lengths.append(row[0] | int) %}
    {% endfor %}
    {{ return(lengths | sort) }}
{% endmacro %}


{#- `suspicion`, but false for most ids of these lengths. One in a thousand stays, as lookalikes of the column's other numbers. -#}
{% macro unless_bulk_id(column, lengths, suspicion) -%}
    {%- if not lengths %}{{ return(suspicion) }}{% endif -%}
    {%- set value, text = 'searched.' ~ column.sql, dbt_gate.searched_text(column) -%}
    case
            {%- if column.kind == 'integer' %}
            {%- for length in lengths %}
            when {{ value }} between 1{{ '0' * (length - 1) }} and {{ '9' * length }} then mod({{ value }}, 10000) between 1370 and 1379
            {%- endfor %}
            {%- else %}
            when {{ dbt_gate.byte_length(text) }} in ({{ lengths | join(', ') }}) and not {{ dbt_gate.matches(text, '[^0-9]') }} then {{ text }} like '%137_'
            {%- endif %}
            else {{ suspicion }}
        end
{%- endmacro %}
