{#-
    Lay the owners' repairs and rejections over the stage, before any rule sees it.

    They come from `<model>__repairs`, which `dbt-gate quarantine` writes. Each names a raw row by its hash over the
    columns that the model had then. Values pass from table to table, and never through SQL text, which dbt logs.
    The stage gains `_gate_raw_hash` and `_gate_rejected`.
-#}
{% macro lay_repairs_over(build) %}
    {% set table, subject = dbt_gate.table_for(build.node, 'repairs'), build.subject %}
    {% if subject.trial or not dbt_gate.table_exists(table) %}{{ return(none) }}{% endif %}

    {% set due = "(_gate_day is null or (_gate_day >= date '" ~ subject.window.start ~ "' and _gate_day < date '" ~ subject.window.end ~ "'))" %}
    {% set watermarked = build.marks | selectattr('watermark') | list %}
    {#- A model that reads one window cannot meet another day's rows, and is spared hashing its input for them. -#}
    {% set one_window = (build.traits.get('window_column') or subject.reads_window) and not watermarked %}
    {% set in_force = "_gate_side = 'after' and _gate_state <> 'withdrawn'" ~ (' and ' ~ due if one_window else '') %}
    {% set shapes = run_query('select _gate_hashed, _gate_set, max(_gate_fix_id) as newest from ' ~ table ~ ' where ' ~ in_force ~ ' group by _gate_hashed, _gate_set').rows %}
    {% if not shapes %}{{ return(none) }}{% endif %}

    {#- Where history only grows, a row may never be read again, so its repair brings it along until it is published. -#}
    {% set modes = dbt_gate.modes_fed_by(build.node) %}
    {% set only_grows = modes and not modes | reject('in', ['append', 'merge']) | list %}
    {% set carried = '1 = 1' if watermarked else '_gate_day is null' if only_grows else '1 = 0' %}

    {% set fixes = dbt_gate.scratch_table(
        build, 'fixes', 'The repairs and rejections in force',
        'select * from ' ~ table ~ ' where ' ~ in_force ~ ' and _gate_fix_id <= ' ~ shapes | map(attribute=2) | max,
    ) %}
    {% call dbt_gate.with_text_settings(build) %}
        {% do dbt_gate.scratch_table(build, 'matched', 'The rows that they name', dbt_gate.matches_sql(build, fixes, shapes)) %}
    {% endcall %}
    {% set matched = build.scratch[-1] %}
    {% set sought = dbt_gate.repairs_sought(fixes, matched) %}
    {% set unmatched = '_gate_found is null' %}
    {% set brought = unmatched ~ " and _gate_state = 'pending' and " ~ carried %}

    {% set applied = dbt_gate.table_for(build.node, 'tmp_applied') %}
    {% do dbt_gate.drop_own_table(applied) %}
    {% do dbt_gate.step(build, 'The repairs in this build', dbt_gate.create_kept_sql(
        applied, 'select _gate_fix_id, _gate_row_hash from ' ~ sought ~ ' where not (' ~ unmatched ~ ') or (' ~ brought ~ ')',
    )) %}
    {% do build.update({'applied': applied, 'repairs': {
        'applied': dbt_gate.count_rows(applied),
        'unmatched': dbt_gate.count_rows('(select 1 as one from ' ~ sought ~ ' where ' ~ unmatched ~ ' and ' ~ due ~ ' and not (' ~ carried ~ '))'),
    }}) %}

    {% do dbt_gate.restage(build, 'repaired', 'The input, repaired', dbt_gate.repaired_sql(build, fixes, shapes, matched, brought)) %}
    {% do build.stage.update({'repaired': true}) %}
{% endmacro %}


{#- Row ids with the newest fix that names each. -#}
{% macro matches_sql(build, fixes, shapes) -%}
with named as (
    {%- for hashed in shapes | map(attribute=0) | unique(case_sensitive=true) %}
    {%- set columns = build.subject.columns | selectattr('name', 'in', fromjson(hashed)) | list %}
    {{ 'union all' if not loop.first }}
    select _gate_input.{{ build.stage.row_id }} as _gate_row_id, _gate_fix._gate_row_hash, _gate_fix._gate_fix_id
    from {{ build.subject.rows }} as _gate_input
    join {{ fixes }} as _gate_fix
        on _gate_fix._gate_hashed = {{ dbt_gate.literal(hashed) }}
        and _gate_fix._gate_row_hash = {{ dbt_gate.row_hash(columns, '_gate_input') }}
    {%- endfor %}
)

select _gate_row_id, _gate_row_hash, row_number() over (partition by _gate_row_id order by _gate_fix_id desc) as _gate_rank
from named
{%- endmacro %}


{#- For a `from`: the repairs, with `_gate_found` for those that name a row. A `not in` would turn quadratic past work_mem. -#}
{% macro repairs_sought(fixes, matched) -%}
(select * from {{ fixes }} where _gate_action = 'repair') as _gate_repair
left join (select distinct _gate_row_hash as _gate_found from {{ matched }}) as _gate_matched on _gate_found = _gate_row_hash
{%- endmacro %}


{% macro repaired_sql(build, fixes, shapes, matched, brought) -%}
{%- set stored = dbt_gate.columns_of(fixes) | map(attribute='name') | list -%}
(
    select
        {%- for column in build.subject.columns %}
        {%- set sets = [] %}
        {%- for shape in shapes if column.name in fromjson(shape[1]) %}{% do sets.append(shape[1]) %}{% endfor %}
        {#- Every branch has one type. Otherwise a domain would lose its length, and count as retyped. #}
        {%- set raw = 'cast(_gate_input.' ~ column.sql ~ ' as ' ~ column.type ~ ')' %}
        {%- if sets %}
        case
            when _gate_fix._gate_set in ({{ dbt_gate.literals(sets) }}) then cast(_gate_fix.{{ column.sql }} as {{ column.type }})
            else {{ raw }}
        end as {{ column.sql }},
        {%- else %}
        {{ raw }} as {{ column.sql }},
        {%- endif %}
        {%- endfor %}
        _gate_fix._gate_row_hash as _gate_raw_hash,
        coalesce(_gate_fix._gate_action = 'reject', false) as _gate_rejected
    from {{ build.subject.rows }} as _gate_input
    left join {{ matched }} as _gate_match on _gate_match._gate_row_id = _gate_input.{{ build.stage.row_id }} and _gate_match._gate_rank = 1
    left join {{ fixes }} as _gate_fix on _gate_fix._gate_row_hash = _gate_match._gate_row_hash

    union all

    select
        {%- for column in build.subject.columns %}
        cast({{ column.sql if column.name in stored else 'null' }} as {{ column.type }}),
        {%- endfor %}
        _gate_row_hash,
        false
    from {{ dbt_gate.indented(dbt_gate.repairs_sought(fixes, matched), 4) }}
    where {{ brought }}
)
{%- endmacro %}


{#- `<model>__applied` tells the publish which repairs it makes good. -#}
{% macro store_applied_repairs(build) %}
    {% if build.get('applied') %}
        {% set table = dbt_gate.table_for(build.node, 'applied') %}
        {% do adapter.drop_relation(table) %}
        {% do adapter.rename_relation(build.applied, table) %}
    {% endif %}
{% endmacro %}
