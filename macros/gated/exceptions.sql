{#-
    Where history only grows, a repair can ask more of a publish than its mode does. `<model>__exceptions` tells it, by hashes:
      add       a key that only carried repairs have in the batch. Where a key repeats, they join its published rows.
      retract   the published row of a repair that has since been withdrawn or replaced

    The table stays from build to build, since the next version reads it.
-#}
{% macro note_retractions(build, repairs, stored) %}
    {% if not dbt_gate.grows_by_batch(build) or '_gate_retracted_by' not in stored | map(attribute='name') | list %}{{ return(none) }}{% endif %}
    {% set ended = dbt_gate.in_model_types(
        build, repairs ~ " where _gate_retracted_by = 0 and _gate_side = 'after'", stored, ['_gate_fix_id', '_gate_row_hash'],
    ) %}
    {% set count = dbt_gate.count_rows(ended) %}
    {% if not count %}{{ return(none) }}{% endif %}

    {% do dbt_gate.learn_identity(build) %}
    {% set names = build.traits.key if build.traits.get('unique') else dbt_gate.hashed_columns(build) | map(attribute='name') | list %}
    {% set columns = build.subject.columns | selectattr('name', 'in', names) | list %}
    {% set rows %}
select
    'retract',
    {{ dbt_gate.row_hash(columns, 'typed') }},
    _gate_fix_id,
    _gate_row_hash,
    {#- Its raw row waits again, unless the owner has repaired it anew or the input has a version of it. #}
    _gate_row_hash not in (select _gate_row_hash from {{ repairs }} where _gate_state not in ('withdrawn', 'lapsed'))
        and not {{ dbt_gate.has_key_in(build, build.subject.rows, ended, 'typed') }}
from {{ ended }} as typed
    {%- endset %}
    {% do dbt_gate.note_exceptions(build, 'The published rows of repairs that have ended', rows) %}
    {% do build.repairs.update({'retracted': count, 'retracted_by': names}) %}
{% endmacro %}


{#- Call it before the carried rows join the stage. -#}
{% macro note_additions(build, repaired) %}
    {% do dbt_gate.note_repeated_merge_key(build, has_use=true) %}
    {% if not build.repairs.carried or not build.traits.get('key_repeats') %}{{ return(none) }}{% endif %}
    {% set key = build.subject.columns | selectattr('name', 'in', build.plan.key) | list %}
    {% set rows %}
select 'add', {{ dbt_gate.row_hash(key, 'carried') }}, null, _gate_raw_hash, false
from {{ repaired }} as carried
where _gate_row_id is null and not {{ dbt_gate.has_key_in(build, build.subject.rows, repaired, 'carried') }}
    {%- endset %}
    {% do dbt_gate.note_exceptions(build, 'The repairs that replace nothing', rows) %}
    {% do build.repairs.update({'adds': true}) %}
{% endmacro %}


{% macro note_exceptions(build, title, rows) %}
    {% set table = dbt_gate.table_for(build.node, 'exceptions') %}
    {% if not build.repairs.get('exceptions') %}
        {% set layout = '_gate_kind text, _gate_hash text, _gate_fix_id bigint, _gate_row_hash text, _gate_reopens boolean' %}
        {% do dbt_gate.run_now(build, 'No exceptions yet', 'create table if not exists ' ~ table ~ ' (' ~ layout ~ ');\n' ~ dbt_gate.before_changing_rows(table) ~ 'delete from ' ~ table) %}
        {% do build.repairs.update({'exceptions': table | string}) %}
    {% endif %}
    {% call dbt_gate.with_text_settings(build) %}{% do dbt_gate.run_now(build, title, 'insert into ' ~ table ~ '\n' ~ rows | trim) %}{% endcall %}
{% endmacro %}


{#- For publish/modes.sql. SQL: `new_row` only adds to its key's rows, or `old_row` is retracted. none if the build has no such exception. -#}
{% macro is_excepted(change, kind) %}
    {% set repairs = change.stamp.repairs %}
    {% if not repairs.get('adds' if kind == 'add' else 'retracted') %}{{ return(none) }}{% endif %}
    {% if kind == 'add' %}
        {% set row_hash = dbt_gate.row_hash(change.columns | selectattr('name', 'in', change.stamp.publish.key) | list, 'new_row') %}
    {% else %}
        {% set row_hash = dbt_gate.row_hash(change.old_columns | selectattr('name', 'in', repairs.retracted_by) | list, 'old_row') %}
    {% endif %}
    {{ return('(' ~ row_hash ~ ' in (select _gate_hash from ' ~ repairs.exceptions ~ " where _gate_kind = '" ~ kind ~ "'))") }}
{% endmacro %}


{#- A withdrawn repair gives back the published version that it took the place of. That was judged when it was first published. -#}
{% macro restore_displaced_rows(build) %}
    {% if not build.repairs.get('retracted') or build.plan.whole %}{{ return(none) }}{% endif %}
    {% set repairs, columns = dbt_gate.table_for(build.node, 'repairs'), build.subject.columns %}
    {% set which = " where _gate_side = 'displaced' and _gate_purged_at is null"
        ~ ' and _gate_row_hash in (select _gate_row_hash from ' ~ build.repairs.exceptions ~ " where _gate_kind = 'retract')" %}
    {% set displaced = dbt_gate.in_model_types(build, repairs ~ which, dbt_gate.columns_of(repairs), ['_gate_row_hash']) %}
    {% set rows %}
select {{ dbt_gate.column_list(columns) }}
from {{ displaced }} as displaced
where not {{ dbt_gate.has_key_in(build, build.candidate, displaced, 'displaced') }}
    {%- endset %}
    {% set count = dbt_gate.count_rows('(' ~ rows ~ ')') %}
    {% if count %}
        {% set table = dbt_gate.scratch_table(build, 'displaced', 'The rows that withdrawn repairs had displaced', rows) %}
        {% do dbt_gate.widen_text(build.candidate) %}
        {% do dbt_gate.run_now(build, 'The batch, with those', 'insert into ' ~ build.candidate ~ ' (' ~ dbt_gate.column_list(columns) ~ ')\nselect * from ' ~ table) %}
        {% do build.late.append(table) %}
        {% do build.update({'displaced': table}) %}
        {% do build.counts.update({'input': build.counts.input + count, 'accepted': build.counts.accepted + count}) %}
    {% endif %}
{% endmacro %}


{% macro grows_by_batch(build) %}
    {{ return(true if build.plan and build.plan.mode in ('merge', 'append') else false) }}
{% endmacro %}


{#-
    SQL on a row of `few`, called `alias`: one of `rows` has its publish key. Both have the model's columns.
    The keys are narrowed to those of `few` first, so that no engine reads `rows` again for each.
-#}
{% macro has_key_in(build, rows, few, alias) -%}
    {%- if not build.plan.key %}{{ return('false') }}{% endif -%}
    {%- set key = build.subject.columns | selectattr('name', 'in', build.plan.key) | list -%}
    {%- set shared %}(
    select distinct {{ dbt_gate.row_text(key, 'new_row') }}
    from {{ rows }} as new_row
    where exists (select 1 from {{ few }} as old_row where {{ dbt_gate.same_key(build.plan.key, key, key) }})
){% endset -%}
    ({{ dbt_gate.row_text(key, alias) }} in {{ shared }})
{%- endmacro %}


{#- For a `from`: stored rows in the model's types, with the named columns of ours. `only` names the columns that are needed. -#}
{% macro in_model_types(build, rows, stored, ours, only=none) -%}
{%- set names = stored | map(attribute='name') | list -%}
(
    select
        {%- for column in build.subject.columns if only is none or column.name in only %}
        cast({{ column.sql if column.name in names else 'null' }} as {{ column.type }}) as {{ column.sql }},
        {%- endfor %}
        {{ ours | join(', ') }}
    from {{ rows }}
)
{%- endmacro %}


{#-
    key_repeats: whether a merge goes by a key that several rows can have. A grain or a `unique` test says that it cannot, and
    otherwise the data tells. It passes from stamp to stamp: once a row is set aside, the table may show no sign that its key repeated.
-#}
{% macro note_repeated_merge_key(build, has_use) %}
    {% if not build.plan or build.plan.mode != 'merge' or not build.plan.key or 'key_repeats' in build.traits or dbt_gate.has_unique_merge_key(build) %}
        {{ return(none) }}
    {% endif %}
    {% set last, key = dbt_gate.stamp_of(build.node), build.plan.key %}
    {% set repeats = last and last.traits.get('key_repeats') and (last.publish or {}).get('key') == key %}
    {% if has_use and not repeats %}
        {% set history = dbt_gate.history_of(build.node) %}
        {% set repeats = dbt_gate.has_repeated_key(key, build.subject.rows, build.subject.columns)
            or (history and build.repairs.applied and dbt_gate.has_repeated_key(key, history.sql, history.columns)) %}
    {% endif %}
    {% do build.traits.update({'key_repeats': true if repeats else false}) %}
{% endmacro %}


{% macro has_unique_merge_key(build) %}
    {% set key = build.plan.key | map('lower') | list %}
    {% set unique = [build.traits.key] if build.traits.get('unique') else [] %}
    {% for test in dbt_gate.project_index().tests.get(build.node.unique_id, []) if not test.config.get('where') %}
        {% do unique.append(dbt_gate.key_tested_by(test)) %}
    {% endfor %}
    {% for names in unique if names and not names | map('lower') | reject('in', key) | list %}{{ return(true) }}{% endfor %}
    {{ return(false) }}
{% endmacro %}


{% macro has_repeated_key(key, rows, columns) %}
    {% set values = dbt_gate.comparables(columns | selectattr('name', 'in', key) | list) %}
    {% if values | length < key | length %}{{ return(false) }}{% endif %}
    {% set whole = values | join(' is not null and ') ~ ' is not null' %}
    {{ return(dbt_gate.count_rows(
        '(select 1 as one from ' ~ rows ~ ' where ' ~ whole ~ ' group by ' ~ values | join(', ') ~ ' having count(*) > 1 limit 1)'
    ) > 0) }}
{% endmacro %}
