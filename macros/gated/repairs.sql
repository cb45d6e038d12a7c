{#-
    Lay the owners' repairs and rejections over the stage, before any rule sees it.

    They come from `<model>__repairs`, which `dbt-gate quarantine` writes, and matching.sql finds their rows. Only those
    rows are rewritten. Values pass from table to table, and never through SQL text, which dbt logs.
    The stage gains `_gate_raw_hash`, the name that the queue has for the row, and `_gate_rejected`.
-#}
{% macro lay_repairs_over(build) %}
    {% do dbt_gate.note_how_rows_come(build) %}
    {% set table = dbt_gate.table_for(build.node, 'repairs') %}
    {% if build.subject.trial or not dbt_gate.table_exists(table) %}{{ return(none) }}{% endif %}

    {% set stored = dbt_gate.columns_of(table) %}
    {% do dbt_gate.note_retractions(build, table, stored) %}
    {% set in_force = dbt_gate.repairs_in_force_sql(build, table, stored | map(attribute='name') | list) %}
    {% if not dbt_gate.count_rows('(' ~ in_force ~ ')') %}{{ return(none) }}{% endif %}
    {% set repairs = dbt_gate.scratch_table(build, 'fixes', 'The repairs and rejections in force', in_force) %}

    {% set matched = dbt_gate.match_repairs(build, repairs) %}
    {% set outcomes = dbt_gate.scratch_table(build, 'outcomes', 'What becomes of each repair', dbt_gate.repair_outcomes_sql(build, repairs, matched)) %}
    {% do dbt_gate.record_repair_outcomes(build, outcomes) %}
    {% if build.repairs.carried %}{% do dbt_gate.refuse(dbt_gate.mistakes_in_repairing(build.node)) %}{% endif %}
    {% set repaired = dbt_gate.scratch_table(build, 'mended', 'The rows, repaired', dbt_gate.repaired_sql(build, repairs, matched, outcomes)) %}
    {% do dbt_gate.note_additions(build, repaired) %}
    {% if build.repairs.carried %}{% do build.late.append('(select * from ' ~ repaired ~ ' where _gate_row_id is null)') %}{% endif %}
    {% do dbt_gate.put_in_stage(build, repaired) %}
{% endmacro %}


{% macro mistakes_in_repairing(node) %}
    {% set strategy = dbt_gate.plan_of(node).strategy if dbt_gate.settings_of(node).publish else none %}
    {% if not strategy or strategy.repairable %}{{ return([]) }}{% endif %}
    {{ return([
        dbt_gate.label_of(node) ~ ': a repair cannot be right here, since what its strategy would make of one more row is not known. '
        ~ 'Mend the source, and reject the row or withdraw its repair.'
    ]) }}
{% endmacro %}


{% macro repairs_in_force_sql(build, table, stored) -%}
{#- A model that reads one window cannot meet another day's rows. -#}
{%- set one_window = build.traits.by_day and (build.traits.get('window_column') or build.subject.reads_window) -%}
select *{{ dbt_gate.columns_that_format_1_lacks(stored) }}
from {{ table }}
where _gate_state not in ('withdrawn', 'lapsed'){{ ' and ' ~ dbt_gate.is_of_this_window(build) if one_window }}
{%- endmacro %}


{% macro is_of_this_window(build) -%}
    {%- set window = build.subject.window -%}
    (_gate_day is null or (_gate_day >= date '{{ window.start }}' and _gate_day < date '{{ window.end }}'))
{%- endmacro %}


{#-
    applied     its row is in the input
    lapsed      the input has a newer version of its row, which is judged as it is
    carried     its row will not be read again, so the repair brings it along until it is published
    unmatched   its row is missing, or the column that it sets is
-#}
{% macro repair_outcomes_sql(build, repairs, matched) -%}
{%- set carries = 'true' if dbt_gate.reads_past_watermark(build) else '_gate_day is null' if build.traits.carries else 'false' -%}
{%- set regrouped = dbt_gate.regrouped_sql(build, repairs) -%}
with found as (
    select
        _gate_row_hash as _gate_found,
        max(case when _gate_is_its_row then 1 else 0 end) as _gate_has_row,
        max(case when _gate_fits then 1 else 0 end) as _gate_has_likeness
    from {{ matched.table }}
    group by _gate_row_hash
)

select
    _gate_fix_id,
    _gate_row_hash,
    case
        when _gate_has_likeness = 0 then 'lapsed'
        {%- if matched.stranded %}
        when _gate_set in ({{ dbt_gate.literals(matched.stranded) }})
            and (_gate_found is not null or _gate_state = 'pending' or not ({{ carries }})) then 'unmatched'
        {%- endif %}
        when _gate_has_row = 1 then 'applied'
        {#- Several rows are like it. They share a key, and the grain sets them aside. #}
        when _gate_has_likeness = 1 then null
        {%- if regrouped %}
        when {{ carries }} and _gate_row_hash in ({{ regrouped }}) then 'lapsed'
        {%- endif %}
        when {{ carries }} then case when _gate_state = 'pending' then 'carried' end
        when {{ dbt_gate.is_of_this_window(build) }} then 'unmatched'
    end as _gate_outcome
from {{ repairs }}
left join found on _gate_found = _gate_row_hash
where _gate_action = 'repair' and _gate_side = 'after'
{%- endmacro %}


{#- In a merge by another key than the grain's: the repairs whose key the input has. It then has all of that key's rows. -#}
{% macro regrouped_sql(build, repairs) -%}
{%- if not build.plan or build.plan.mode != 'merge' or build.plan.key | sort == build.traits.get('key', []) | sort %}{{ return(none) }}{% endif -%}
{%- set stored = dbt_gate.columns_of(repairs) -%}
{%- set raw = dbt_gate.in_model_types(build, repairs ~ " where _gate_side = 'before'", stored, ['_gate_row_hash'], build.plan.key) -%}
select _gate_row_hash from {{ raw }} as raw where {{ dbt_gate.has_key_in(build, build.subject.rows, raw, 'raw') }}
{%- endmacro %}


{#- `<model>__applied` tells the publish which repairs it makes good, and which it ends. -#}
{% macro record_repair_outcomes(build, outcomes) %}
    {% set counts = {} %}
    {% for row in run_query('select _gate_outcome, count(*) as repairs from ' ~ outcomes ~ ' group by _gate_outcome').rows %}
        {% do counts.update({row[0]: row[1] | int}) %}
    {% endfor %}
    {% set applied = dbt_gate.table_for(build.node, 'tmp_applied') %}
    {% do dbt_gate.drop_own_table(build, applied) %}
    {% do dbt_gate.run_now(build, 'The repairs in this build', dbt_gate.create_kept_sql(
        applied, 'select * from ' ~ outcomes ~ " where _gate_outcome <> 'unmatched'",
    )) %}
    {% do build.update({'applied': applied}) %}
    {% do build.repairs.update({
        'applied': counts.get('applied', 0) + counts.get('carried', 0),
        'carried': counts.get('carried', 0),
        'lapsed': counts.get('lapsed', 0),
        'unmatched': counts.get('unmatched', 0),
    }) %}
{% endmacro %}


{#- The rows that repairs name, each under its newest repair, and those that repairs bring along, which have no row id. -#}
{% macro repaired_sql(build, repairs, matched, outcomes) -%}
{%- set stored = dbt_gate.columns_of(repairs) | map(attribute='name') | list -%}
with newest as (
    select _gate_row_id, _gate_row_hash, row_number() over (partition by _gate_row_id order by _gate_fix_id desc, _gate_row_hash) as _gate_rank
    from {{ matched.table }}
    where _gate_is_its_row
)

select
    {%- for column in build.subject.columns %}
    {%- set sets = [] %}
    {%- for set in matched.sets if column.name in fromjson(set) %}{% do sets.append(set) %}{% endfor %}
    {%- set raw = 'cast(_gate_input.' ~ column.sql ~ ' as ' ~ column.type ~ ')' %}
    {%- if sets %}
    case
        when _gate_repair._gate_set in ({{ dbt_gate.literals(sets) }}) then cast(_gate_repair.{{ column.sql }} as {{ column.type }})
        else {{ raw }}
    end as {{ column.sql }},
    {%- else %}
    {{ raw }} as {{ column.sql }},
    {%- endif %}
    {%- endfor %}
    _gate_repair._gate_row_hash as _gate_raw_hash,
    _gate_repair._gate_action = 'reject' as _gate_rejected,
    _gate_input._gate_row_id
from {{ matched.rows }} as _gate_input
join newest on newest._gate_row_id = _gate_input._gate_row_id and newest._gate_rank = 1
join {{ repairs }} as _gate_repair on _gate_repair._gate_row_hash = newest._gate_row_hash and _gate_repair._gate_side = 'after'
{%- if build.repairs.carried %}

union all

select
    {%- for column in build.subject.columns %}
    cast({{ '_gate_repair.' ~ column.sql if column.name in stored else 'null' }} as {{ column.type }}),
    {%- endfor %}
    _gate_repair._gate_row_hash,
    false,
    null
from {{ repairs }} as _gate_repair
join {{ outcomes }} as _gate_outcomes on _gate_outcomes._gate_row_hash = _gate_repair._gate_row_hash
{#- Without a grain, each copy that came was a row of its own. #}
{%- if not build.traits.get('key') %}
{{ dbt_gate.for_each_copy('coalesce(_gate_repair._gate_deliveries, 1)') }}
{%- endif %}
where _gate_outcome = 'carried' and _gate_side = 'after'
{%- endif %}
{%- endmacro %}


{% macro put_in_stage(build, repaired) %}
    {% set stage, numbered = build.stage, build.stage.row_id == '_gate_row_id' %}
    {% set columns = dbt_gate.column_list(build.subject.columns) ~ ', _gate_raw_hash, _gate_rejected' %}
    {% set replaced = '(select _gate_row_id from ' ~ repaired ~ ' where _gate_row_id is not null)' %}
    {% set statements %}
alter table {{ stage.relation }} add column _gate_raw_hash text;
alter table {{ stage.relation }} add column _gate_rejected boolean default false;

{{ 'delete from ' ~ stage.relation ~ ' where _gate_row_id in ' ~ replaced if numbered else dbt_gate.delete_rows_sql(stage.relation, replaced) }};

insert into {{ stage.relation }} ({{ columns }}{{ ', _gate_row_id' if numbered }})
select {{ columns }}{{ ', -' ~ dbt_gate.engine().new_row_id if numbered }}
from {{ repaired }}
    {%- endset %}
    {% if stage.in_place %}{% do dbt_gate.write_beside(stage.relation) %}{% endif %}
    {% do dbt_gate.widen_text(stage.relation) %}
    {% do dbt_gate.run_now(build, 'The input, repaired', statements) %}
    {% set carried = dbt_gate.count_rows('(select 1 as one from ' ~ repaired ~ ' where _gate_row_id is null)') if build.repairs.carried else 0 %}
    {% do build.subject.update({'count': build.subject['count'] + carried}) %}
    {% do stage.update({'repaired': true}) %}

    {#- An engine that prefers a copy cannot drop the two columns again once it has deleted rows. -#}
    {% if stage.in_place and dbt_gate.engine().get('temporary_schema') %}
        {% do stage.update({'in_place': false}) %}
        {% do build.scratch.append(stage.relation) %}
    {% endif %}
{% endmacro %}
