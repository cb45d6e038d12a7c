{#- Check the config, and start the record that each step of the materialization reads and adds to. -#}
{% macro begin_build(node, sql) %}
    {% do dbt_gate.refuse(dbt_gate.mistakes_in_build(node)) %}
    {% set settings = dbt_gate.settings_of(node) %}
    {% set subject = dbt_gate.subject_of(node, none, none, dbt_gate.clock(), dbt_gate.is_trial()) %}
    {% set marks = dbt_gate.marks_in(sql) %}

    {#- Reading the last stamp refuses one of a newer format. -#}
    {% set last_stamp = dbt_gate.stamp_of(node) %}
    {% set plan = dbt_gate.plan_build(node, marks) if settings.publish else none %}
    {% if not plan %}{% do dbt_gate.refuse_to_replace_published(node, last_stamp) %}{% endif %}
    {% do dbt_gate.ensure_gate_schema() %}

    {{ return({
        'node': node,
        'settings': settings,
        'plan': plan,
        'waits': node.unique_id in dbt_gate.project_index().published,
        'tests': dbt_gate.tests_on(node),
        'subject': dict(subject, building=true, plan=plan, reads_window=marks | selectattr('window') | list | length > 0),
        'started_at': dbt_gate.real_time(),
        'marks': marks,
        'findings': {},
        'traits': {},
        'repairs': {'applied': 0, 'unmatched': 0},
        'reasons': {},
        'scratch': [],
        'script': [],
        'steps_written': 0,
        'unsent': [],
        'sends_together': dbt_gate.engine().get('takes_several_statements'),
    }) }}
{% endmacro %}


{% macro run_model_hooks(build, hooks, inside_transaction) %}
    {% if not hooks %}{{ return(none) }}{% endif %}
    {% do dbt_gate.send_steps(build) %}
    {% if build.plan %}
        {% do dbt_gate.run_hooks_on_published(build, hooks, inside_transaction) %}
    {% else %}
        {% do run_hooks(hooks, inside_transaction=inside_transaction) %}
    {% endif %}
{% endmacro %}


{% macro summary_of(build) %}
    {% set parts = [] %}
    {% for name in ('accepted', 'quarantined', 'duplicate') %}{% do parts.append(dbt_gate.with_commas(build.counts[name]) ~ ' ' ~ name) %}{% endfor %}
    {{ return(parts | join(', ') ~ ('; the table waits for ' ~ dbt_gate.command('enforce') | trim('`') if build.waits else '')) }}
{% endmacro %}


{% macro count_rows(rows) %}
    {{ return(run_query('select count(*) from ' ~ rows ~ ' as counted').rows[0][0] | int) }}
{% endmacro %}


{#- Note which build of each gated ancestor this one reads, and of which it reads all of history and not one batch. -#}
{% macro read_parents(build, sql) %}
    {% set parents, history_parents = {}, [] %}
    {% set lineage = dbt_gate.gated_lineage(build.node) %}
    {% for parent in lineage.parents %}
        {% set id, stamp = parent.unique_id, dbt_gate.stamp_of(parent) %}
        {% do parents.update({id: stamp.build_id if stamp else none}) %}
        {% if id in dbt_gate.project_index().published %}
            {% set reading = dbt_gate.how_read(build, sql, parent, lineage.between) %}
            {% if reading.tonight and dbt_gate.is_pending(parent, stamp) and not dbt_gate.existing_next_version(parent) %}
                {% do dbt_gate.refuse([build.settings.label ~ ': the next version of ' ~ parent.name ~ ' is gone, so it would read older rows. Rebuild ' ~ parent.name ~ '.']) %}
            {% elif reading.tonight %}
                {% do build.marks.append({'read': id, 'version': dbt_gate.state_of(parent).version, 'build_id': parents[id] or 'none'}) %}
            {% endif %}
            {% if not reading.batch and not (reading.tonight and stamp and stamp.publish and stamp.publish.mode == 'replace') %}
                {% do history_parents.append(id) %}
            {% endif %}
        {% endif %}
    {% endfor %}
    {% do build.update({'parents': parents, 'history_parents': history_parents}) %}
{% endmacro %}


{#- Whether a build takes `tonight`'s rows from a published ancestor, and whether as its `batch` alone. -#}
{% macro how_read(build, sql, parent, between) %}
    {% set marks = build.marks | selectattr('read', 'eq', parent.unique_id) | list %}
    {% set reading = {'batch': marks | selectattr('batch') | list | length > 0} %}
    {#- Marks also show a helper that was called through a macro. -#}
    {% set outside_helpers = modules.re.sub('(?s)/[*] dbt_gate [{][^{}\n]*"read"[^\n]*\n.*?/[*] dbt_gate end [*]/', '', sql) %}
    {% set only_through_helpers = marks and dbt_gate.next_version_of(parent).include(database=false) | string not in outside_helpers %}
    {% do reading.update({'tonight': reading.batch or (not only_through_helpers and dbt_gate.reads_tonight(build.node, parent))}) %}

    {% for node in between if dbt_gate.reads_tonight(node, parent) %}
        {% set whole = dbt_gate.has_ref_outside(node, parent, 'dbt_gate\\s*[.]\\s*(?:batch|published|pin)\\s*[(]') %}
        {% do reading.update({'tonight': true, 'batch': reading.batch or not whole}) %}
    {% endfor %}
    {{ return(reading) }}
{% endmacro %}


{#- Settle the batch rules of one phase. A failure in the phase `screen` blocks the whole input. -#}
{% macro judge_batch(build, phase) %}
    {% for test in build.tests if test.phase == phase %}
        {% do dbt_gate.send_steps(build) %}
        {% set bound = dbt_gate.bind(test, build.subject) %}
        {% set finding = dbt_gate.settled(dbt_gate.batch_finding(bound, build.subject)) %}
        {% do build.findings.update({test.id: dict(finding, blocks=phase == 'screen')}) %}
        {% do dbt_gate.keep_traits(build, bound) %}
    {% endfor %}
{% endmacro %}


{% macro keep_traits(build, bound) %}
    {% if bound.get('traits', {}).get('unique') %}{% do build.traits.setdefault('grains', []).append(bound.traits.key) %}{% endif %}
    {% do build.marks.extend(bound.get('marks', [])) %}
    {% for name, value in bound.get('traits', {}).items() %}
        {% do build.traits.setdefault(name, value) %}
    {% endfor %}
{% endmacro %}
