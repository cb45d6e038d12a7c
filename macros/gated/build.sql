{#- Check the config, and start the record that each part of a build reads and adds to. -#}
{% macro begin_build(node, sql) %}
    {% do dbt_gate.refuse(dbt_gate.mistakes_in_build(node)) %}
    {% set settings, clock = dbt_gate.settings_of(node), dbt_gate.clock() %}
    {% set subject = dbt_gate.subject_of(node, none, none, clock, dbt_gate.is_trial()) %}
    {% set marks = dbt_gate.marks_in(sql) %}

    {#- Reading the last stamp refuses one of a newer format. -#}
    {% set last_stamp = dbt_gate.stamp_of(node) %}
    {% set is_view = node.config.materialized == 'view' %}
    {% do dbt_gate.ensure_gate_schema() %}
    {% do dbt_gate.restore_view_at(this) %}
    {% set plan = dbt_gate.plan_view(node) if is_view else dbt_gate.plan_build(node, marks) if settings.publish else none %}
    {% if not plan %}{% do dbt_gate.refuse_to_replace_published(node, last_stamp) %}{% endif %}

    {% set tests, waits = [] if is_view else dbt_gate.tests_on(node), node.unique_id in dbt_gate.project_index().published %}

    {{ return({
        'node': node,
        'settings': settings,
        'plan': plan,
        'waits': waits,
        'existing': none if waits else load_cached_relation(this),
        'dry': dbt_gate.was_asked('dry-run'),
        'last_stamp': last_stamp,
        'tests': tests,
        'splits': not is_view and (tests | length > 0 or dbt_gate.has_queue(node, last_stamp)),
        'clock_moved': clock.moved,
        'subject': dict(subject, building=true, plan=plan, reads_window=marks | selectattr('window') | list | length > 0),
        'started_at': dbt_gate.real_time(),
        'marks': marks,
        'findings': {},
        'traits': {},
        'repairs': {'applied': 0, 'unmatched': 0},
        'reasons': {},
        'late': [],
        'scratch': [],
        'script': [],
        'script_written': 0,
        'unsent': [],
        'sends_together': dbt_gate.engine().get('takes_several_statements'),
    }) }}
{% endmacro %}


{#- Whether rules that the model has since lost have left rows or repairs behind. -#}
{% macro has_queue(node, last_stamp) %}
    {% if last_stamp and last_stamp.get('splits') is false %}{{ return(false) }}{% endif %}
    {% for purpose in ('queue', 'repairs') if dbt_gate.relation_at_start(dbt_gate.table_for(node, purpose)).kind %}{{ return(true) }}{% endfor %}
    {{ return(false) }}
{% endmacro %}


{% macro summary_of(build) %}
    {% set parts = [] %}
    {% for name in ('accepted', 'quarantined', 'duplicate') %}{% do parts.append(dbt_gate.with_commas(build.counts[name]) ~ ' ' ~ name) %}{% endfor %}
    {{ return(parts | join(', ') ~ ('; the table waits for ' ~ dbt_gate.command('enforce') | trim('`') if build.waits else '')) }}
{% endmacro %}


{% macro count_rows(rows) %}
    {{ return(run_query('select count(*) from ' ~ rows ~ ' as counted').rows[0][0] | int) }}
{% endmacro %}


{#- Settle the batch rules of one phase. A failure in the phase `screen` blocks the whole input. -#}
{% macro judge_batch(build, phase) %}
    {% for test in build.tests if test.phase == phase %}
        {% do dbt_gate.send_unsent(build) %}
        {% set bound = dbt_gate.bind(test, build.subject) %}
        {% set finding = dbt_gate.settled(dbt_gate.batch_finding(bound, build.subject)) %}
        {% do build.findings.update({test.id: dict(finding, blocks=phase == 'screen')}) %}
        {% do dbt_gate.keep_traits(build, bound) %}
    {% endfor %}
{% endmacro %}


{% macro is_blocked(build) %}
    {{ return(build.findings.values() | selectattr('outcome', 'eq', 'fail') | selectattr('blocks') | list | length > 0) }}
{% endmacro %}


{% macro keep_traits(build, bound) %}
    {% if bound.get('traits', {}).get('unique') %}{% do build.traits.setdefault('grains', []).append(bound.traits.key) %}{% endif %}
    {% do build.marks.extend(bound.get('marks', [])) %}
    {% for name, value in bound.get('traits', {}).items() %}
        {% do build.traits.setdefault(name, value) %}
    {% endfor %}
{% endmacro %}
