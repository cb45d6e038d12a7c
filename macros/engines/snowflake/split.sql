{#- It ends with the session, so a build that dies leaves no unscreened input behind. -#}
{% macro snowflake__create_scratch_sql(relation, select) -%}
create temporary table {{ relation }} as
{{ select | trim }}
{%- endmacro %}


{% macro snowflake__digest_of(values) -%}
    hash({{ values | join(', ') }})
{%- endmacro %}


{#- `hash` ignores a collation, which `=` honours. So a column that has one is left to the comparison of the keys themselves. -#}
{% macro snowflake__key_digest(key, stage) %}
    {% set may_be_collated = stage and key | selectattr('kind', 'eq', 'text') | list %}
    {% set collated = dbt_gate.collated_columns_of(stage) | selectattr('collation') | map(attribute='name') | list if may_be_collated else [] %}
    {{ return(dbt_gate.digest_of(dbt_gate.comparables(key | rejectattr('name', 'in', collated) | list) or ["''"])) }}
{% endmacro %}
