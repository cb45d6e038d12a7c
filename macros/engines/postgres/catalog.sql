{% macro postgres__table_exists(relation) %}
    {{ return(dbt_gate.catalog_rows('select to_regclass(' ~ dbt_gate.literal(relation.render()) ~ ') is not null as found')[0][0]) }}
{% endmacro %}


{#- A domain counts as its base type. It may refuse NULL, which an erased payload and a dropped column both need. -#}
{% macro postgres__column_types(table) %}
    {% set sql %}
with recursive typed as (
    select attnum, attname, atttypid, atttypmod
    from pg_attribute
    where attrelid = cast({{ dbt_gate.literal(table) }} as regclass) and attnum > 0 and not attisdropped
    union all
    select attnum, attname, typbasetype, typtypmod
    from typed
    join pg_type on pg_type.oid = atttypid and typtype = 'd'
)

select
    attname,
    format_type(atttypid, atttypmod) as spelling,
    case
        when typcategory in ('A', 'C') then 'array'
        when typcategory in ('S', 'E') then 'text'
        else format_type(atttypid, null)
    end as family
from typed
join pg_type on pg_type.oid = atttypid and typtype <> 'd'
order by attnum
    {%- endset %}
    {{ return(dbt_gate.catalog_rows(sql)) }}
{% endmacro %}


{#- Other processes race too. A role that may not create schemas gets this far only if its schema is missing. -#}
{% macro postgres__create_gate_schema(schema) %}
    {% set name = schema.include(database=false) | string %}
    {% call statement('create_gate_schema') %}
do $dbt_gate$
begin
    if to_regnamespace({{ dbt_gate.literal(name) }}) is null then
        create schema {{ name }};
        comment on schema {{ name }} is {{ dbt_gate.literal(dbt_gate.personal_data_notice()) }};
    end if;
exception when duplicate_schema or unique_violation then
    null;
end
$dbt_gate$
    {% endcall %}
    {% do adapter.commit() %}
{% endmacro %}
