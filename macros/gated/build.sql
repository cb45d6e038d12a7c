{#- Check the config, and start the record that each step of the materialization reads and adds to. -#}
{% macro begin_build(node, sql, existing_relation) %}
    {% do dbt_gate.refuse(dbt_gate.mistakes_in_build(node)) %}
    {% set settings = dbt_gate.settings_of(node) %}
    {% set subject = dbt_gate.subject_of(node, none, none, dbt_gate.clock(), dbt_gate.is_trial()) %}
    {% set marks = dbt_gate.marks_in(sql) %}

    {% do dbt_gate.ensure_gate_schema() %}
    {#- Reading the last stamp refuses one of a newer format. -#}
    {% do dbt_gate.stamp_of(node) %}
    {% do dbt_gate.refuse_to_lose_history(node, settings, existing_relation) %}
    {{ return({
        'node': node,
        'settings': settings,
        'tests': dbt_gate.tests_on(node),
        'subject': dict(subject, building=true, reads_window=marks | selectattr('window') | list | length > 0),
        'started_at': dbt_gate.real_time(),
        'marks': marks,
        'findings': {},
        'traits': {},
        'repairs': {'applied': 0, 'unmatched': 0},
        'reasons': {},
        'scratch': [],
        'script': [],
    }) }}
{% endmacro %}


{#- Outside `replace` the candidate is one batch, so a table that was built some other way may be the only copy of its history. -#}
{% macro refuse_to_lose_history(node, settings, existing_relation) %}
    {% if existing_relation is none or not existing_relation.is_table or not settings.publish or settings.publish.mode == 'replace' %}
        {{ return(none) }}
    {% endif %}
    {% if dbt_gate.may_hold_history(node) %}
        {% do dbt_gate.refuse([
            settings.label ~ ': ' ~ existing_relation ~ ' has rows that dbt_gate did not build, and this build would replace it with one batch. '
            ~ 'Keep them as published history with `dbt-gate adopt ' ~ settings.label ~ '`, or drop the table.'
        ]) %}
    {% endif %}
{% endmacro %}


{#- Whether the table at a model's own name is unknown, or has grown since it was built or adopted, as under an incremental model. -#}
{% macro may_hold_history(node) %}
    {% set stamp = dbt_gate.stamp_of(node) %}
    {% if stamp and stamp.candidate == node.relation_name %}
        {{ return(dbt_gate.count_rows(node.relation_name) > stamp.counts.accepted) }}
    {% endif %}
    {% set readers = dbt_gate.readers_table_of(node) %}
    {{ return(not readers or dbt_gate.count_rows(node.relation_name) > dbt_gate.count_rows(readers.sql)) }}
{% endmacro %}


{#- Run one statement of the build. target/run gets the script so far, so that it ends with the statement that failed.
    dbt says nothing between a model's start and its end, so a long step is reported. -#}
{% macro step(build, title, sql) %}
    {% do build.script.append('-- ' ~ title ~ '\n' ~ sql | trim | trim(';') ~ ';\n') %}
    {% do write(build.script | join('\n')) %}
    {% set started = modules.datetime.datetime.now().timestamp() %}
    {% call statement('dbt_gate_step') %}{{ sql }}{% endcall %}
    {% set seconds = (modules.datetime.datetime.now().timestamp() - started) | int %}
    {% if seconds >= 5 %}
        {% do log('dbt_gate: ' ~ build.settings.label ~ ' is building. ' ~ title ~ ': ' ~ seconds ~ ' s.', info=true) %}
    {% endif %}
    {{ return(load_result('dbt_gate_step').response) }}
{% endmacro %}


{#- A table that lasts until the build ends. -#}
{% macro scratch_table(build, purpose, title, select) %}
    {% set relation = dbt_gate.table_for(build.node, 'tmp_' ~ purpose) %}
    {% do dbt_gate.drop_own_table(relation) %}
    {% do dbt_gate.step(build, title, dbt_gate.create_scratch_sql(relation, select)) %}
    {% do build.scratch.append(relation) %}
    {{ return(relation) }}
{% endmacro %}


{% macro count_rows(rows) %}
    {{ return(run_query('select count(*) from ' ~ rows ~ ' as counted').rows[0][0] | int) }}
{% endmacro %}


{% macro read_parents(build, sql) %}
    {% set parents, history_parents = {}, [] %}
    {% set outside_helpers = modules.re.sub('(?s)/[*] dbt_gate [{]"read"[^\n]*\n.*?/[*] dbt_gate end [*]/', '', sql) %}
    {% for parent in dbt_gate.gated_lineage(build.node).parents %}
        {% set stamp = dbt_gate.stamp_of(parent) %}
        {% do parents.update({parent.unique_id: stamp.build_id if stamp else none}) %}
        {#- Read only through published() or as_published(), a parent gives its whole history and not one window. -#}
        {% if build.marks | selectattr('read', 'eq', parent.unique_id) | list and parent.relation_name not in outside_helpers %}
            {% do history_parents.append(parent.unique_id) %}
        {% endif %}
    {% endfor %}
    {% do build.update({'parents': parents, 'history_parents': history_parents}) %}
{% endmacro %}


{#- Settle the batch rules of one phase. A failure in the phase `screen` blocks the whole input. -#}
{% macro judge_batch(build, phase) %}
    {% for test in build.tests if test.phase == phase %}
        {% set bound = dbt_gate.bind(test, build.subject) %}
        {% set finding = dbt_gate.settled(dbt_gate.batch_finding(bound, build.subject)) %}
        {% do build.findings.update({test.id: dict(finding, blocks=phase == 'screen')}) %}
        {% do dbt_gate.keep_traits(build, bound) %}
    {% endfor %}
{% endmacro %}


{% macro keep_traits(build, bound) %}
    {% do build.marks.extend(bound.get('marks', [])) %}
    {% for name, value in bound.get('traits', {}).items() %}
        {% do build.traits.setdefault(name, value) %}
    {% endfor %}
{% endmacro %}
