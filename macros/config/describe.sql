{#- The stored formats, and what the enforcer may ask of this package. Each side refuses a number that it does not know. -#}
{% macro versions() %}
    {{ return({'format': 2, 'interface': 2}) }}
{% endmacro %}


{#- For the enforcer: the ids of the published models, each with its next version, those of their followers, and each label that is not a name. -#}
{% macro describe_graph() %}
    {% set index, published = dbt_gate.project_index(), {} %}
    {% for id, node in index.published.items() %}{% do published.update({id: dbt_gate.next_version_of(node)}) %}{% endfor %}
    {% set labels = {} %}
    {% for node in graph.nodes.values() | selectattr('version', 'defined') | rejectattr('version', 'none') | list + graph.sources.values() | list %}
        {% do labels.update({node.unique_id: dbt_gate.label_of(node)}) %}
    {% endfor %}
    {{ return({'published': published, 'followers': index.followers | list, 'labels': labels}) }}
{% endmacro %}


{#- For the enforcer: the gate's reading of one model or source and of the tests on it. It queries nothing. -#}
{% macro describe(id) %}
    {% set node = dbt_gate.node_of(id) %}
    {% set settings, gated = dbt_gate.settings_of(node), dbt_gate.is_gated(node) %}
    {% set tests = dbt_gate.tests_on(node) %}
    {% set waits = id in dbt_gate.project_index().published and not settings.mistakes %}
    {{ return(dict(settings, **{
        'tests': tests,
        'mistakes': dbt_gate.mistakes_in_build(node) if gated else settings.mistakes + dbt_gate.mistakes_in_tests(tests),
        'candidate': dbt_gate.candidate_of(node) if gated else none,
        'plan': dbt_gate.plan_of(node, dbt_gate.usage_in_project(node), []) if waits else none,
        'histories_read': dbt_gate.histories_read_by(node),
    })) }}
{% endmacro %}


{% macro describe_other_test(id, subject_id) %}
    {% set node, subject_node = graph.nodes[id], dbt_gate.node_of(subject_id) %}
    {{ return(dict(dbt_gate.terms_of(node, subject_node, []), mistakes=dbt_gate.mistakes_in_other_test(node, subject_node))) }}
{% endmacro %}


{#- For the enforcer: the messages of the model's screening rules that fail on the rows of `table`. -#}
{% macro screen(id, table) %}
    {% set node, messages = graph.nodes[id], [] %}
    {% set subject = dbt_gate.subject_of(node, table, dbt_gate.columns_of(table), dbt_gate.clock(), false) %}
    {% for test in dbt_gate.tests_on(node) if test.phase == 'screen' %}
        {% set finding = dbt_gate.settled(dbt_gate.finding_by_scan(test, subject)) %}
        {% if finding.outcome == 'fail' %}{% do messages.append(finding.message) %}{% endif %}
    {% endfor %}
    {{ return(messages) }}
{% endmacro %}
