{% test row_rules(model) %}{{ dbt_gate.evidence(kwargs) }}{% endtest %}


{% macro declare_row_rules(given) %}
    {{ return({
        'default': 'quarantine',
        'asserts': 'validity',
        'arguments': {
            'rules': {'type': 'records', 'required': true, 'fields': {
                'reason': {'type': 'scalar', 'required': true},
                'expression': {'type': 'scalar', 'required': true},
            }},
        },
    }) }}
{% endmacro %}


{% macro rule_row_rules(test, subject) %}
    {% set checks = [] %}
    {% for rule in test.args.rules %}
        {% do checks.append({'reason': rule.reason, 'passes': rule.expression}) %}
    {% endfor %}
    {{ return({'checks': checks}) }}
{% endmacro %}
