{#-
    Split the stage into accepted, quarantined and duplicate rows.

    Only the suspects are stored and counted: rows that break a check, or repeat another. See suspects.sql.
-#}
{% macro split(build) %}
    {% set subject, rules = build.subject, [] %}
    {% do subject.update({'rejected': '_gate_rejected' if build.stage.get('repaired') else none}) %}
    {% if not subject.rejected and not build.tests | selectattr('phase', 'eq', 'rows') | list %}
        {{ return(dbt_gate.accept_all(build)) }}
    {% endif %}
    {% do dbt_gate.plan_for_split(build) %}
    {% for test in build.tests if test.phase == 'rows' %}
        {% set bound = dbt_gate.bind(test, subject) %}
        {% do rules.append(dict(bound, code='_gate_breach_' ~ loop.index)) %}
        {% do dbt_gate.keep_traits(build, bound) %}
        {% if bound.get('lookup') %}{% do dbt_gate.keep_lookup(build, rules[-1]) %}{% endif %}
        {% if bound.get('repeats') %}{% do dbt_gate.find_repeats(build, rules[-1]) %}{% endif %}
    {% endfor %}

    {% set suspects = dbt_gate.scratch_table(build, 'suspects', 'The suspects, judged', dbt_gate.suspects_sql(build, rules)) %}
    {% do build.update({'suspects': suspects}) %}
    {% do dbt_gate.count_split(build, rules, suspects) %}
    {% do dbt_gate.note_repeated_merge_key(build, has_use=build.counts.quarantined > 0) %}
    {% if build.counts.quarantined %}
        {% do dbt_gate.note_build_time_columns(build) %}
        {% do dbt_gate.note_columns_at_issue(build, rules) %}
    {% endif %}
    {% call dbt_gate.with_text_settings(build) %}
        {% do dbt_gate.run_now(build, 'The quarantined rows', dbt_gate.begin_quarantine(build, dbt_gate.quarantined_sql(build, suspects))) %}
    {% endcall %}

    {% do dbt_gate.judge_batch(build, 'split') %}
    {% do dbt_gate.blank_erased_rows(build) %}
    {% do dbt_gate.take_out(build, '(select _gate_row_id from ' ~ suspects ~ ' where _gate_reason is not null or _gate_delivery > 1)') %}
    {% do dbt_gate.restore_displaced_rows(build) %}
    {% do dbt_gate.plan_as_usual(build) %}
{% endmacro %}


{#- With no rule for rows, there are no suspects. -#}
{% macro accept_all(build) %}
    {% do dbt_gate.count_all_as_accepted(build) %}
    {% do dbt_gate.store_empty_quarantine(build) %}
    {% do dbt_gate.judge_batch(build, 'split') %}
    {% do dbt_gate.take_out(build, none) %}
    {% do dbt_gate.restore_displaced_rows(build) %}
{% endmacro %}


{% macro quarantined_sql(build, suspects) -%}
{%- set row_hash = dbt_gate.row_hash(dbt_gate.hashed_columns(build)) -%}
select
    {{ dbt_gate.erasable_list(build.subject.columns) }},
    _gate_reason,
    {#- A repaired row that is still bad keeps the name that its repair has for it. #}
    {{ 'coalesce(_gate_raw_hash, ' ~ row_hash ~ ')' if build.stage.get('repaired') else row_hash }} as _gate_row_hash
from {{ suspects }}
where _gate_reason is not null
{%- endmacro %}


{#- The split judges rows in two scans, and each would work a rule's lookup out again. Most nights it is empty, and need not be probed. -#}
{% macro keep_lookup(build, rule) %}
    {% set lookup = rule.lookup %}
    {% set table = dbt_gate.scratch_table(build, lookup.alias[6:], lookup.title, lookup.select) %}
    {% set condition = lookup.condition if dbt_gate.count_rows(table) else '1 = 0' %}
    {% do rule.update({
        'query': dbt_gate.failing_rows(rule, build.subject.rows),
        'joins': ['left join (select * from ' ~ table ~ ') as ' ~ lookup.alias ~ ' on ' ~ condition],
    }) %}
{% endmacro %}


{#- Once half the rows repeat, picking them out costs more than comparing all. -#}
{% macro find_repeats(build, rule) %}
    {% set repeats = dbt_gate.scratch_table(build, rule.repeats.purpose, 'The keys that may repeat', rule.repeats.select) %}
    {% if dbt_gate.count_rows(repeats) * 4 > build.subject['count'] %}
        {% do rule.update({'joins': [], 'suspect': 'true'}) %}
    {% endif %}
{% endmacro %}


{#- Make the candidate: the stage without the rows whose ids `removed` gives, if any. -#}
{% macro take_out(build, removed) %}
    {% set stage = build.stage %}
    {% if not stage.in_place %}
        {% set rows %}
select {{ dbt_gate.column_list(build.subject.columns) }}
from {{ stage.relation }} as _gate_input
{%- if removed %}
where not exists (select 1 from {{ removed }} as removed where removed._gate_row_id = _gate_input.{{ stage.row_id }})
{%- endif %}
        {%- endset %}
        {{ return(dbt_gate.copy_to_candidate(build, rows)) }}
    {% endif %}
    {% if build.counts.accepted < build.counts.input %}
        {% do dbt_gate.write_beside(stage.relation) %}
        {% do dbt_gate.run_now(build, 'Take the quarantined and duplicate rows out', dbt_gate.delete_rows_sql(stage.relation, removed)) %}
    {% endif %}
    {% if stage.get('repaired') %}
        {% do dbt_gate.run_now(build, "The model's columns alone", 'alter table ' ~ stage.relation ~ ' drop column _gate_raw_hash, drop column _gate_rejected') %}
    {% endif %}
    {% do build.update({'candidate': stage.relation}) %}
{% endmacro %}
