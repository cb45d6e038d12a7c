{#-
    The gate's tests on a model or source, in the order in which they give a row its reason: dbt_gate's own, and
    those of dbt and dbt-utils that were promoted. See `read_test` for the shape.
-#}
{% macro tests_on(node) %}
    {% set known = dbt_gate.shared().setdefault('tests', {}) %}
    {% if node.unique_id in known %}{{ return(known[node.unique_id]) }}{% endif %}

    {% set tests = [] %}
    {% for test_node in dbt_gate.project_index().tests.get(node.unique_id, []) | sort(attribute='unique_id') %}
        {% set rule = dbt_gate.rule_name_of(test_node, node) %}
        {% if rule %}{% do tests.append(dbt_gate.read_test(test_node, node, rule)) %}{% endif %}
    {% endfor %}

    {% set capped = tests | selectattr('declaration.caps_quarantine') | list | length > 0 and dbt_gate.is_gated(node) %}
    {% for test in tests %}
        {% set quarantine = 'quarantine' if capped and test.phase == 'rows' else 'fail' %}
        {% do test.update({'quarantine': quarantine, 'outcome': quarantine if test.outcome == 'quarantine' else test.outcome}) %}
        {% set meaning = [test.rule, test.args, test.where, test.outcome, quarantine] + dbt_gate.steady_parts(test.args) %}
        {% do test.update({'fingerprint': local_md5(dbt_gate.json_text(meaning))[:16]}) %}
    {% endfor %}
    {{ return(known.setdefault(node.unique_id, tests)) }}
{% endmacro %}


{% macro mistakes_in_tests(tests) %}
    {% set mistakes = [] %}
    {% for test in tests %}{% do mistakes.extend(test.mistakes) %}{% endfor %}
    {{ return(mistakes) }}
{% endmacro %}


{#- The `x` of the macros `declare_x` and `rule_x` that state a test's rule, or none if the gate only reads dbt's result. -#}
{% macro rule_name_of(test_node, subject_node) %}
    {% set metadata = test_node.test_metadata %}
    {% if metadata.namespace == 'dbt_gate' %}
        {{ return(metadata.name if dbt_gate['declare_' ~ metadata.name] is defined else none) }}
    {% endif %}
    {% set promoted = (test_node.config.meta or {}).get('gate_on_fail') in ('quarantine', 'fail') and dbt_gate.is_gated(subject_node) %}
    {{ return(dbt_gate.promotion_of(test_node) if promoted else none) }}
{% endmacro %}


{% macro promotion_of(test_node) %}
    {% set metadata = test_node.get('test_metadata') or {} %}
    {% set rule = (metadata.get('namespace') or 'dbt') ~ '_' ~ metadata.get('name') %}
    {{ return(rule if dbt_gate['declare_' ~ rule] is defined else none) }}
{% endmacro %}


{#- The columns that a test of dbt or dbt-utils says are unique together, or none for any other node. -#}
{% macro key_tested_by(node) %}
    {% set metadata = node.get('test_metadata') or {} %}
    {% if metadata.get('name') == 'unique' %}{{ return([metadata.kwargs.get('column_name') | string | trim('"')]) }}{% endif %}
    {{ return(metadata.kwargs.combination_of_columns if metadata.get('name') == 'unique_combination_of_columns' else none) }}
{% endmacro %}


{% macro read_test(test_node, subject_node, rule) %}
    {% set metadata, mistakes = test_node.test_metadata, [] %}
    {% set given = dbt_gate.given_arguments(metadata.kwargs, rule, live=false) %}
    {% set declaration = dbt_gate['declare_' ~ rule](given) %}
    {% set args = dbt_gate.checked_arguments(given, declaration.arguments, mistakes) %}
    {% do mistakes.extend(declaration.get('problems', [])) %}

    {% set own = metadata.namespace == 'dbt_gate' %}
    {% if own %}{% do mistakes.extend(dbt_gate.weakening_config(test_node)) %}{% endif %}
    {% set terms = dbt_gate.terms_of(test_node, subject_node, mistakes) %}
    {% set outcome = dbt_gate.outcome_in_force(test_node, declaration, terms, mistakes) if own else terms.on_fail %}
    {% set phase = declaration.get('phase', 'rows') %}

    {% for name, argument in declaration.arguments.items() if argument.type == 'relation' and args[name] and phase != 'test' %}
        {% set node = dbt_gate.node_of(dbt_gate.node_named(args[name], test_node.depends_on.nodes)) %}
        {% if node and node.config.get('materialized') == 'ephemeral' %}
            {% do mistakes.append('`' ~ name ~ '` must be a table or a view; ' ~ node.name ~ ' is ephemeral.') %}
        {% endif %}
    {% endfor %}

    {% set where = none if test_node.config.where == dbt_gate.fixed_config().where else test_node.config.where or none %}
    {#- A test's id changes with any argument. Its slot outlives a change of limits, so that its history does. -#}
    {% set identity = [where] %}
    {% for name in declaration.get('identity', args) %}{% do identity.append(args[name]) %}{% endfor %}
    {{ return(dict(terms, **{
        'id': test_node.unique_id,
        'node': test_node,
        'check': metadata.name,
        'rule': rule,
        'promoted': not own,
        'declaration': declaration,
        'phase': phase,
        'args': args,
        'where': where,
        'slot': subject_node.unique_id ~ '/' ~ metadata.name ~ '/' ~ local_md5(dbt_gate.json_text(identity))[:8],
        'outcome': outcome,
        'reads': test_node.depends_on.nodes | reject('eq', subject_node.unique_id) | list,
        'mistakes': dbt_gate.blame(dbt_gate.label_of(subject_node) ~ ', test ' ~ metadata.name, mistakes),
    })) }}
{% endmacro %}


{#- A test under a column gets that column as the argument that its declaration names in `on_column`. -#}
{% macro given_arguments(arguments, rule, live) %}
    {% set written = dict(arguments) %}
    {% do written.pop('model') %}
    {% set column = written.pop('column_name', none) %}
    {% set given = dbt_gate.rendered(written, live) %}
    {% set argument = dbt_gate['declare_' ~ rule](given).get('on_column') if column else none %}
    {% if argument %}{% do given.setdefault(argument, column) %}{% endif %}
    {{ return(given) }}
{% endmacro %}


{#- A digest of all the project's other tests. By it the enforcer knows that none has changed since a run that left no manifest. -#}
{% macro digest_of_tests() %}
    {% set shared, definitions = dbt_gate.shared(), {} %}
    {% if 'digest_of_tests' in shared %}{{ return(shared.digest_of_tests) }}{% endif %}
    {% for id, node in graph.nodes.items() if id.startswith('test.') and (node.get('test_metadata') or {}).get('namespace') != 'dbt_gate' %}
        {% set parts = ['' if node.get('test_metadata') else node.raw_code] %}
        {% for name in ('severity', 'where', 'error_if', 'warn_if', 'fail_calc', 'limit') %}{% do parts.append(node.config.get(name)) %}{% endfor %}
        {% do definitions.update({id: parts}) %}
    {% endfor %}
    {{ return(shared.setdefault('digest_of_tests', local_md5(dbt_gate.json_text(definitions))[:16])) }}
{% endmacro %}


{#- The columns that one of a model's own tests holds to be unique together. Empty if none does. -#}
{% macro tested_key_of(node) %}
    {% for test in dbt_gate.project_index().tests.get(node.unique_id, []) | sort(attribute='unique_id') if not test.config.get('where') %}
        {% set key = dbt_gate.key_tested_by(test) %}
        {% if key and key is not string %}{{ return(key) }}{% endif %}
    {% endfor %}
    {{ return([]) }}
{% endmacro %}
