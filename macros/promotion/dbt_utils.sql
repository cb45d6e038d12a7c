{#- dbt-utils' tests as row rules, on the same terms as dbt's own. -#}

{% macro declare_dbt_utils_expression_is_true(given) %}
    {{ return(dbt_gate.promoted({'column_name': {'type': 'text'}, 'expression': {'type': 'scalar', 'required': true}})) }}
{% endmacro %}

{% macro rule_dbt_utils_expression_is_true(test, subject) %}
    {% set expression = [test.args.column_name, test.args.expression | trim] | select | join(' ') %}
    {{ return(dbt_gate.fails_where('not true: ' ~ expression, 'not ' ~ dbt_gate.bracketed(expression))) }}
{% endmacro %}


{% macro declare_dbt_utils_accepted_range(given) %}
    {{ return(dbt_gate.promoted({'min_value': {'type': 'scalar'}, 'max_value': {'type': 'scalar'}, 'inclusive': {'type': 'boolean', 'default': true}})) }}
{% endmacro %}

{% macro rule_dbt_utils_accepted_range(test, subject) %}
    {% set args, breaches = test.args, ['1 = 0'] %}
    {% for operator, bound in (('>', args.min_value), ('<', args.max_value)) if bound is not none %}
        {% do breaches.append('not ' ~ args.column_name ~ ' ' ~ operator ~ ('= ' if args.inclusive else ' ') ~ bound) %}
    {% endfor %}
    {{ return(dbt_gate.fails_where(args.column_name ~ ' is out of range', breaches | join(' or '))) }}
{% endmacro %}


{% macro declare_dbt_utils_not_empty_string(given) %}
    {{ return(dbt_gate.promoted({'trim_whitespace': {'type': 'boolean', 'default': true}})) }}
{% endmacro %}

{% macro rule_dbt_utils_not_empty_string(test, subject) %}
    {% set name = test.args.column_name %}
    {{ return(dbt_gate.fails_where(name ~ ' is empty', ('trim(' ~ name ~ ')' if test.args.trim_whitespace else name) ~ " = ''")) }}
{% endmacro %}
