{#- `run_query` takes longer to guess the types of a result than the server takes to give it. -#}
{% macro postgres__catalog_rows(sql) %}{{ return(adapter.add_query(sql, auto_begin=false)[1].fetchall()) }}{% endmacro %}


{#- A domain counts as its base type. It may refuse NULL, which an erased payload and a dropped column both need. -#}
{% macro postgres__column_types(table) %}
    {% set sql %}
with recursive typed as (
    select attnum, attname, atttypid, atttypmod
    from pg_attribute
    where attrelid = cast(:table as regclass) and attnum > 0 and not attisdropped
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
    {{ return(dbt_gate.rows_about(table, sql)) }}
{% endmacro %}


{#- Other processes race too. A role that may not create schemas gets this far only if its schema is missing. -#}
{% macro postgres__create_gate_schema(schema) %}
    {% set name = schema.include(database=false) | string %}
    {% set sql %}
do $dbt_gate$
begin
    if to_regnamespace({{ dbt_gate.literal(name) }}) is null then
        create schema {{ name }};
    end if;
exception when duplicate_schema or unique_violation then
    null;
end
$dbt_gate$;
{{ dbt_gate.postgres_close_schema_sql() }}
    {%- endset %}
    {% do dbt_gate.postgres_run_by_itself(sql) %}
{% endmacro %}


{#- Take back what default privileges gave on the gate schema. Its comment says that this was done, so a later grant stays. -#}
{% macro postgres_close_schema_sql() -%}
{%- set name = dbt_gate.gate_table('runs').without_identifier().include(database=false) | string -%}
{%- set oid = 'to_regnamespace(' ~ dbt_gate.literal(name) ~ ')' -%}
do $dbt_gate$
declare
    heir text;
begin
    if {{ dbt_gate.postgres_is_closed(oid) }} or not pg_has_role((select nspowner from pg_namespace where oid = {{ oid }}), 'usage') then
        return;
    end if;
    perform pg_advisory_xact_lock(hashtextextended({{ dbt_gate.literal(name) }}, 0));
    for heir in {{ dbt_gate.postgres_heirs_sql() }} loop
        execute format('revoke all on schema %s from %s cascade', {{ dbt_gate.literal(name) }}, heir);
    end loop;
    execute format(
        'comment on schema %s is %L', {{ dbt_gate.literal(name) }},
        concat_ws(' ', obj_description({{ oid }}, 'pg_namespace'), {{ dbt_gate.literal(dbt_gate.closing_notice()) }})
    );
end
$dbt_gate$
{%- endmacro %}


{% macro postgres_is_closed(oid) -%}
strpos(coalesce(obj_description({{ oid }}, 'pg_namespace'), ''), {{ dbt_gate.literal(dbt_gate.closing_notice()) }}) > 0
{%- endmacro %}


{#- The roles that can use the gate schema by its owner's default privileges. -#}
{% macro postgres_heirs_sql() -%}
select distinct case held.grantee when 0 then 'public' else cast(cast(held.grantee as regrole) as text) end
from pg_namespace
cross join aclexplode(nspacl) as held
join pg_default_acl on defaclrole = nspowner and defaclobjtype = 'n'
join aclexplode(defaclacl) as given on given.grantee = held.grantee and given.grantee <> nspowner
where nspname = {{ dbt_gate.literal(dbt_gate.gate_schema()) }} and held.grantee <> (select oid from pg_roles where rolname = current_user)
    and not {{ dbt_gate.postgres_is_closed('pg_namespace.oid') }}
{%- endmacro %}
