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
    {% if not dbt_gate.has_window_function(checks | map(attribute='passes') | join(' ')) %}{{ return({'checks': checks}) }}{% endif %}

    {% if test.where %}
        {{ return({'problems': ['`where` cannot limit the rows that a window function sees. Put the condition in the expression and its `partition by`.']}) }}
    {% endif %}
    {% set query %}
select *
from (
    select _gate_input.*, {{ dbt_gate.indented(dbt_gate.breach_code(dict(test, checks=checks)), 4) }} as _gate_breach
    from {{ subject.rows }} as _gate_input
) as judged
where _gate_breach is not null
    {%- endset %}
    {{ return({'checks': checks, 'sees_all_rows': true, 'query': query | trim}) }}
{% endmacro %}
