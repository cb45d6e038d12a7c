{#- The stored formats, and what the enforcer may ask of this package. Each side refuses a number that it does not know. -#}
{% macro versions() %}
    {{ return({'format': 3, 'interface': 3}) }}
{% endmacro %}


{#- For the enforcer: the ids of the models in each role, each next version, and each label that is not a name. -#}
{% macro describe_graph() %}
    {% set index, next_versions, gated = dbt_gate.project_index(), {}, [] %}
    {% for nodes in index.by_alias.values() %}
        {% for node in nodes %}
            {% set id = node.unique_id %}
            {% if id not in index.views %}{% do gated.append(id) %}{% endif %}
            {% if id in index.views or id in index.tables %}{% do next_versions.update({id: dbt_gate.next_version_of(node)}) %}{% endif %}
        {% endfor %}
    {% endfor %}
    {% set left_to_dbt = [] %}
    {% for id in index.parents if id in graph.nodes and id not in index.followers %}
        {% set node = graph.nodes[id] %}
        {% if dbt_gate.has_flag(node) and not dbt_gate.can_be_flagged(node) and node.config.materialized != 'ephemeral' %}{% do left_to_dbt.append(id) %}{% endif %}
    {% endfor %}
    {% set labels = {} %}
    {% for node in graph.nodes.values() | selectattr('version', 'defined') | rejectattr('version', 'none') | list + graph.sources.values() | list %}
        {% do labels.update({node.unique_id: dbt_gate.label_of(node)}) %}
    {% endfor %}
    {{ return({
        'gated': gated, 'published': index.published | list, 'followers': index.followers | list, 'left_to_dbt': left_to_dbt,
        'next_versions': next_versions, 'labels': labels,
    }) }}
{% endmacro %}


{#- For the enforcer: the gate's reading of one model or source and of the tests on it. It queries nothing. -#}
{% macro describe(id) %}
    {% set node = dbt_gate.node_of(id) %}
    {% set index, settings, tests = dbt_gate.project_index(), dbt_gate.settings_of(node), dbt_gate.tests_on(node) %}
    {% set has_stamp = dbt_gate.is_gated(node) or id in index.views %}
    {{ return(dict(settings, **{
        'tests': tests,
        'mistakes': dbt_gate.mistakes_in_build(node) if has_stamp else settings.mistakes + dbt_gate.mistakes_in_tests(tests),
        'candidate': dbt_gate.candidate_of(node) if has_stamp else none,
        'plan': dbt_gate.plan_of(node) if id in index.published and not settings.mistakes else none,
        'tested_key': dbt_gate.tested_key_of(node) if id in index.tables else [],
        'histories_read': dbt_gate.histories_read_by(node),
    })) }}
{% endmacro %}


{% macro describe_other_test(id, subject_id) %}
    {% set node, subject_node = dbt_gate.as_generic_test(graph.nodes[id]), dbt_gate.node_of(subject_id) %}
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
