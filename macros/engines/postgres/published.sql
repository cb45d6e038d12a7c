{% macro postgres__relation_at(relation) %}
    {% set name = dbt_gate.literal(relation.include(database=false).render()) %}
    {{ return(dbt_gate.only_relation_in(dbt_gate._postgres_listing(relation, 'oid = to_regclass(' ~ name ~ ')'))) }}
{% endmacro %}


{% macro postgres__relations_beside(relation) %}
    {% set schema = dbt_gate.literal(relation.without_identifier().include(database=false).render()) %}
    {{ return(dbt_gate._postgres_listing(relation, "relkind not in ('i', 'I') and relnamespace = to_regnamespace(" ~ schema ~ ')')) }}
{% endmacro %}


{#-
    A name from another database is an error to `to_regclass`, and nothing that this connection can reach.
    `concat` keeps the planner off the index of constraints' names, by which it would read every seal for each table.
-#}
{% macro _postgres_listing(relation, which) %}
    {% set sql %}
select
    relname,
    case relkind when 'v' then 'view' when 'm' then 'materialized view' else 'table' end as kind,
    (select max(concat(conname)) from pg_constraint where conrelid = pg_class.oid and concat(conname) ~ '^dbt_gate_([0-9a-f_]+|placeholder)$') as seal,
    row_security_active(oid) and not coalesce((
        select bool_or(polpermissive and polcmd = '*' and pg_get_expr(polqual, polrelid) = 'true') and bool_and(polpermissive)
        from pg_policy
        where polrelid = pg_class.oid and exists (select 1 from unnest(polroles) as role where role = 0 or pg_has_role(role, 'usage'))
    ), false) as hides_rows
from pg_class
where {{ which }} and current_database() = coalesce({{ dbt_gate.literal(relation.database) }}, current_database())
    {%- endset %}
    {{ return(dbt_gate.as_listing(dbt_gate.catalog_rows(sql))) }}
{% endmacro %}


{% macro postgres__create_sealed_sql(relation, columns, seal) -%}
create table {{ relation }} ({{ dbt_gate.column_definitions(columns) }}, constraint {{ seal }} check (true))
{%- endmacro %}


{#- Without statistics the planner takes the batch's keys for a few, and sorts all of history to join them. -#}
{% macro postgres__prepare_for_join(build, batch) %}
    {% do dbt_gate.run_soon(build, 'Statistics of the batch', 'analyze ' ~ batch) %}
{% endmacro %}


{#- The planner expects 200 groups of any union. It would hash the rows in each worker, and then sort them all the same. -#}
{% macro postgres__plan_for_many_groups() %}{% do dbt_gate.postgres_set_for_test('enable_hashagg = off') %}{% endmacro %}


{#- Any type casts to text and back, so the view can be made even where the values would not convert. -#}
{% macro postgres__converted(old, new) -%}
    {%- set numbers, times = ['integer', 'decimal', 'float', 'boolean'], dbt_gate.time_kinds() -%}
    {%- set kinds = [old.kind, new.kind] -%}
    {%- set is_flag = 'boolean' in kinds and 'integer' not in [old.type, new.type] -%}
    {%- set direct = not is_flag and (not kinds | reject('in', numbers) | list or not kinds | reject('in', times) | list) -%}
    {%- set direct = direct or old.type.split('(')[0] == new.type.split('(')[0] -%}
    cast({{ old.sql if direct else dbt_gate.as_text(old.sql) }} as {{ new.type }})
{%- endmacro %}


{% macro postgres__converted_time(old, new, zone) %}{{ return(dbt_gate.converted_at_time_zone(old, new, zone)) }}{% endmacro %}


{% macro postgres__collations_of(relation, columns) %}
    {% set sql %}
select attname, format('%I.%I', nspname, collname) as spelling
from pg_attribute
join pg_collation on pg_collation.oid = attcollation and collname <> 'default'
join pg_namespace on pg_namespace.oid = collnamespace
where attrelid = cast(:table as regclass) and attnum > 0 and not attisdropped
    {%- endset %}
    {% set collations = {} %}
    {% for row in dbt_gate.rows_about(relation, sql) %}{% do collations.update({row[0]: row[1]}) %}{% endfor %}
    {{ return(collations) }}
{% endmacro %}


{% macro postgres__collated(sql, collation) %}{{ return('(' ~ sql ~ ' collate ' ~ (collation or '"default"') ~ ')') }}{% endmacro %}
