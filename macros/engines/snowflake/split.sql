{#- It ends with the session, so a build that dies leaves no unscreened input behind. -#}
{% macro snowflake__create_scratch_sql(relation, select) -%}
create temporary table {{ relation }} as
{{ select | trim }}
{%- endmacro %}


{% macro snowflake__digest_of(values) -%}
    hash({{ values | join(', ') }})
{%- endmacro %}
