{% macro duckdb__digest_of(values) -%}
    hash({{ values | join(', ') }})
{%- endmacro %}


{#- Sorting integers takes half the time of a hash table with an entry for nearly every row. -#}
{% macro duckdb__repeated_digests_sql(rows, digest, name) -%}
select distinct {{ name }}
from (
    select {{ name }}
    from (select {{ digest }} as {{ name }} from {{ rows }}) as digests
    qualify {{ name }} = lag({{ name }}) over (order by {{ name }})
) as repeats
{%- endmacro %}


{% macro duckdb__payload(columns) %}{{ return(dbt_gate.payload_by_columns(columns)) }}{% endmacro %}
