{#- What any test's meta asks for, with its subject's owner and runbook to fall back on. -#}
{% macro terms_of(test_node, subject_node, mistakes) %}
    {% set meta = dbt_gate.gate_meta(test_node, {
        'gate_on_fail': {'type': 'text', 'choices': ['fail', 'quarantine', 'warn']},
        'gate_review_by': {'type': 'scalar'},
        'gate_rule': {'type': 'any'},
    }, mistakes) %}
    {% set settings = dbt_gate.settings_of(subject_node) if subject_node else {} %}

    {% set is_date = meta.gate_review_by and dbt_gate.whole_match('[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])', meta.gate_review_by) %}
    {% if meta.gate_review_by and not is_date %}
        {% do mistakes.append('`gate_review_by` must be a date such as 2026-03-31; got `' ~ meta.gate_review_by ~ '`.') %}
    {% endif %}
    {{ return({
        'on_fail': meta.gate_on_fail,
        'review_by': meta.gate_review_by,
        'owner': meta.gate_owner or settings.get('owner') or dbt_gate.dbt_owner_of(test_node),
        'runbook': meta.gate_runbook or settings.get('runbook'),
    }) }}
{% endmacro %}


{% macro outcome_in_force(test_node, declaration, terms, mistakes) %}
    {% set lowered_by_severity = test_node.config.severity | lower == 'warn' %}
    {% set asked = 'warn' if lowered_by_severity else terms.on_fail or declaration.default %}
    {% if lowered_by_severity and terms.on_fail not in (none, 'warn') %}
        {% do mistakes.append('`severity: warn` contradicts `gate_on_fail: ' ~ terms.on_fail ~ '`. Keep one.') %}
    {% endif %}

    {% if asked != declaration.default and declaration.get('lowerable') is false %}
        {% do mistakes.append('this test cannot be lowered: `gate_on_fail` may only be fail, and `severity` only error.') %}
    {% elif asked != 'warn' or declaration.default == 'warn' %}
        {{ return(asked) }}
    {% elif not terms.review_by %}
        {% do mistakes.append('lowering it to a warning needs `gate_review_by`, the date on which the warning ends, in its meta.') %}
    {% elif not terms.owner %}
        {% do mistakes.append('lowering it to a warning needs `gate_owner`, in its meta or the model\'s.') %}
    {% elif dbt_gate.real_time()[:10] <= terms.review_by %}
        {{ return('warn') }}
    {% endif %}
    {{ return(declaration.default) }}
{% endmacro %}


{#-
    The config of every dbt_gate test. Set in the test's macro, it beats project-wide settings. `none` would not undo an
    inherited `where` or `limit`. The test returns one row, so dbt reads the count and the outcome from that.
-#}
{% macro fixed_config() %}
    {{ return({
        'severity': 'error',
        'where': '1 = 1',
        'limit': 1000000,
        'fail_calc': 'max(failures)',
        'warn_if': "> 0 and max(outcome) <> 'pass'",
        'error_if': "> 0 and max(outcome) = 'fail' and max(allowed) = 0",
        'store_failures': true,
        'store_failures_as': 'table',
    }) }}
{% endmacro %}


{#-
    `dbt-gate build --allow` lists tests in this var, so that dbt only warns of their failure and builds the models below.
    Their evidence still says `fail`, so the var by itself publishes nothing.
-#}
{% macro may_fail(test) %}
    {{ return(test.id in (var('gate_allowed_tests', none) or [])) }}
{% endmacro %}


{#- The test's own YAML beats its macro, so any difference was written on the test. -#}
{% macro weakening_config(test_node) %}
    {% set mistakes = [] %}
    {#- `store_failures_as` overrides this one, which then shows only in the config() call that dbt wrote for the test. -#}
    {% set stores = test_node.config.store_failures is not false and not modules.re.search('[(,]store_failures=False', test_node.raw_code) %}
    {% set written = dict(test_node.config, store_failures=stores) %}
    {% for name, value in dbt_gate.fixed_config().items() if name not in ('severity', 'where') and written[name] != value %}
        {% do mistakes.append(
            '`' ~ name ~ '` would weaken the test or its evidence. Remove it. Allowed: `where`, a quarantine_cap, or `gate_on_fail` in meta.'
        ) %}
    {% endfor %}
    {#- In a singular test the last call of config() wins. -#}
    {% if 'gate_rule' in (test_node.config.meta or {}) and modules.re.search('(?s)\\bconfig\\s*[(].*dbt_gate[.]rule\\s*[(]', test_node.raw_code) %}
        {% do mistakes.append('put `config()` after `dbt_gate.rule()`, which would override it.') %}
    {% endif %}
    {{ return(mistakes) }}
{% endmacro %}


{#- Mistakes in the meta of a test that has no rule here, and whose result is dbt's alone. -#}
{% macro mistakes_in_other_test(test_node, subject_node) %}
    {% set mistakes = [] %}
    {% set on_fail = dbt_gate.terms_of(test_node, subject_node, mistakes).on_fail %}
    {% set metadata = test_node.get('test_metadata') or {} %}
    {% if metadata.get('namespace') == 'dbt_gate' %}
        {% set tests = modules.re.findall('(?m)^test_(.*)$', dbt_gate | sort | join('\n')) %}
        {% do mistakes.append(dbt_gate.not_allowed('dbt_gate test', metadata.name, tests)) %}
    {% elif on_fail == 'warn' %}
        {% do mistakes.append('`gate_on_fail: warn` is for dbt_gate\'s tests. Use `severity: warn` on this one.') %}
    {% elif on_fail and not dbt_gate.promotion_of(test_node) %}
        {% do mistakes.append(
            '`gate_on_fail` cannot promote this test to a row rule. Allowed on: not_null, accepted_values, relationships, '
            ~ 'and dbt-utils\' expression_is_true, accepted_range and not_empty_string.'
        ) %}
    {% endif %}
    {{ return(dbt_gate.blame((dbt_gate.label_of(subject_node) ~ ', ' if subject_node else '') ~ 'test ' ~ (metadata or test_node).name, mistakes)) }}
{% endmacro %}
