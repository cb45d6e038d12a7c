{#- The driver sends no BEGIN on a connection that dbt has committed on, and dbt's own materialization counts on one. -#}
{% macro postgres_run_by_itself(sql) %}
    {% call statement('dbt_gate_alone') %}{{ sql }};
{{ '' if target.get('autocommit') else 'commit; begin' }}{% endcall %}
{% endmacro %}


{#- The first thread does it, and the others wait for that. With no search path, a definition has every name in full. -#}
{% macro postgres_note_views_sql(names) -%}
{%- set table = dbt_gate.gate_table('gate_views') -%}
do $dbt_gate$
declare
    path text := current_setting('search_path');
begin
    perform pg_advisory_xact_lock(hashtextextended({{ dbt_gate.literal(table.render()) }}, 0));
    create table if not exists {{ table }} (name text primary key, label text, script text, invocation_id text);
    if exists (select 1 from {{ table }} where invocation_id = '{{ invocation_id }}') then
        return;
    end if;
    perform set_config('search_path', '', true);

    insert into {{ table }}
    with recursive below as (
        select cast(to_regclass(name) as oid) as relation
        from unnest(cast(array[{{ dbt_gate.literals(names) }}] as text[])) as name
        union
        select ev_class
        from below
        join pg_depend on refobjid = relation and refclassid = cast('pg_class' as regclass) and classid = cast('pg_rewrite' as regclass)
        join pg_rewrite on pg_rewrite.oid = objid
    )
    select name, nspname || '.' || relname, concat_ws(
        '; ',
        format('create %s %s %s as %s', kind, name, 'with (' || array_to_string(reloptions, ', ') || ')', rtrim(pg_get_viewdef(relation), ';')),
        (select string_agg(pg_get_indexdef(indexrelid), '; ') from pg_index where indrelid = relation),
        (
            select string_agg(format(
                'grant %s %s on %s to %s %s', privilege_type, '(' || quote_ident(attname) || ')', name,
                case grantee when 0 then 'public' else cast(cast(grantee as regrole) as text) end, case when is_grantable then 'with grant option' end
            ), '; ')
            from (select null as attname, relacl as acl union all select attname, attacl from pg_attribute where attrelid = relation) as lists, aclexplode(acl)
        ),
        format('comment on %s %s is %L', kind, name, obj_description(relation, 'pg_class')),
        (
            select string_agg(format('comment on column %s.%I is %L', name, attname, description), '; ')
            from pg_attribute join pg_description on objoid = attrelid and objsubid = attnum where attrelid = relation
        ),
        format('alter %s %s owner to %s', kind, name, cast(relowner as regrole))
    ), '{{ invocation_id }}'
    from below
    join pg_class on pg_class.oid = relation and relkind in ('v', 'm')
    join pg_namespace on pg_namespace.oid = relnamespace
    cross join lateral (select format('%I.%I', nspname, relname), case relkind when 'm' then 'materialized view' else 'view' end) as named (name, kind)
    on conflict (name) do update set script = excluded.script, invocation_id = excluded.invocation_id;
    perform set_config('search_path', path, true);
end
$dbt_gate$
{%- endmacro %}


{#- All that are missing and still compile, or only the one at `relation`.
    A view may rest on another that is missing, so it goes round until no more comes back. -#}
{% macro postgres_restore_views_sql(relation=none) -%}
{%- set table = dbt_gate.gate_table('gate_views') -%}
do $dbt_gate$
declare
    missing record;
    has_restored boolean := to_regclass({{ dbt_gate.literal(table.render()) }}) is not null;
begin
    while has_restored loop
        has_restored := false;
        for missing in
            select script from {{ table }}
            where {{ dbt_gate.postgres_is_missing('label') }}{{ ' and label = ' ~ dbt_gate.literal(relation.schema ~ '.' ~ relation.identifier) if relation }}
        loop
            begin
                execute missing.script;
                has_restored := true;
            exception when others then
                null;
            end;
        end loop;
    end loop;
end
$dbt_gate$
{%- endmacro %}


{#- SQL: nothing has this `schema.name`. `to_regclass` would be an error in a schema that this role may not use. -#}
{% macro postgres_is_missing(label) -%}
{{ label }} not in (select nspname || '.' || relname from pg_class join pg_namespace on pg_namespace.oid = relnamespace)
{%- endmacro %}


{% macro postgres__replace_view_sql(relation, select) %}{{ return(dbt_gate.plain_view_sql(relation, select)) }}{% endmacro %}


{#- The next versions of the views below stay, unless a column goes or changes. -#}
{% macro postgres__replace_next_version_sql(view, select) -%}
do $dbt_gate_view$
declare
    statement text := $dbt_gate_select${{ dbt_gate.plain_view_sql(view, select) }}$dbt_gate_select$;
begin
    execute statement;
exception when invalid_table_definition then
    drop view {{ view }} cascade;
    execute statement;
end
$dbt_gate_view$
{%- endmacro %}


{#- dbt drops these after the commit, so that its cache knows. Those of the whole gate schema are read once. -#}
{% macro postgres__readers_to_drop(relations) %}
    {% set shared = dbt_gate.shared() %}
    {% if 'outside_readers' not in shared %}
        {% set sql %}
select distinct source.relname, nspname, reader.relname, reader.relkind
from pg_class as source
join pg_depend on refobjid = source.oid and refclassid = cast('pg_class' as regclass) and classid = cast('pg_rewrite' as regclass)
join pg_rewrite on pg_rewrite.oid = objid
join pg_class as reader on reader.oid = ev_class and reader.relnamespace <> source.relnamespace
join pg_namespace on pg_namespace.oid = reader.relnamespace
where source.relnamespace = to_regnamespace({{ dbt_gate.literal(relations[0].without_identifier().include(database=false).render()) }})
        {%- endset %}
        {% do shared.update({'outside_readers': dbt_gate.catalog_rows(sql)}) %}
    {% endif %}

    {% set readers, names = [], relations | map(attribute='identifier') | map('lower') | list %}
    {% for source, schema, name, kind in shared.outside_readers if source | lower in names %}
        {% do readers.append(api.Relation.create(database=relations[0].database, schema=schema, identifier=name, type='view' if kind == 'v' else 'materialized_view')) %}
    {% endfor %}
    {{ return(readers) }}
{% endmacro %}


{#- The last next version still reads them. -#}
{% macro postgres__make_way(build, tables) %}
    {% set old_tables = [] %}
    {% for table in tables %}
        {% do old_tables.append(dbt_gate.table_for(build.node, 'tmp_old_' ~ loop.index)) %}
        {% do dbt_gate.run_soon(build, none, 'alter table if exists ' ~ table ~ ' rename to ' ~ old_tables[-1].include(database=false, schema=false)) %}
    {% endfor %}
    {{ return(old_tables) }}
{% endmacro %}
