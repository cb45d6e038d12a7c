{% test refund_lines(model) %}{{ dbt_gate.evidence(kwargs) }}{% endtest %}


{% macro declare_refund_lines(given) %}
    {{ return({
        'default': 'quarantine',
        'asserts': 'validity',
        'arguments': {
            'currencies': {'type': 'texts', 'required': true},
            'line_type': {'type': 'column', 'default': 'line_type'},
            'quantity': {'type': 'column', 'default': 'quantity'},
            'unit_price': {'type': 'column', 'default': 'unit_price_cents'},
            'currency': {'type': 'column', 'default': 'currency'},
            'sale_key': {'type': 'columns', 'required': 'refund_key' in given},
            'refund_key': {'type': 'columns'},
        },
    }) }}
{% endmacro %}


{% macro rule_refund_lines(test, subject) %}
    {% set args = test.args %}
    {% set quantity, price = dbt_gate.safe_number(args.quantity), dbt_gate.safe_number(args.unit_price) %}
    {% set checks = [
        {
            'reason': 'negative quantity',
            'says': 'with a negative quantity, so the producer marks refunds by sign and not by line type',
            'passes': 'coalesce(' ~ quantity ~ ', 0) >= 0',
            'outcome': 'fail',
        },
        {
            'reason': 'unknown line type',
            'says': 'neither a sale nor a refund',
            'passes': dbt_gate.as_text(args.line_type.sql) ~ " in ('sale', 'refund')",
        },
        {
            'reason': 'bad quantity',
            'says': 'with a quantity that is not a whole number of at least 1',
            'passes': dbt_gate.is_whole(quantity, args.quantity, at_least=1),
        },
        {
            'reason': 'bad unit price',
            'says': 'with a unit price that is not a whole number of at least 0',
            'passes': dbt_gate.is_whole(price, args.unit_price, at_least=0),
        },
        {
            'reason': 'unknown currency',
            'says': 'with a currency other than ' ~ args.currencies | join(', '),
            'passes': dbt_gate.as_text(args.currency.sql) ~ ' in (' ~ dbt_gate.literals(args.currencies) ~ ')',
        },
    ] %}
    {% set rule = dbt_gate.sale_rule(test, subject, checks) if args.sale_key and not subject.without_sales else {'checks': checks} %}
    {{ return(dict(rule, traits={'keeps_history': true})) }}
{% endmacro %}


{% macro is_whole(number, column, at_least) -%}
    {{ number }} >= {{ at_least }}{% if column.kind != 'integer' %} and {{ number }} = floor({{ number }}){% endif %}
{%- endmacro %}


{#- A line's columns by argument name, as the subject's refund_lines test names them or else by default. -#}
{% macro line_columns(subject, mistakes) %}
    {% set columns = {} %}
    {% for name, declaration in dbt_gate.declare_refund_lines({}).arguments.items() if declaration.type == 'column' %}
        {% set named = dbt_gate.sibling_columns(subject, 'refund_lines', name) %}
        {% do columns.update({name: named[0] if named else dbt_gate.column_named(declaration.default, subject, name, mistakes)}) %}
    {% endfor %}
    {{ return(columns) }}
{% endmacro %}


{#- What a line adds to sales minus refunds. -#}
{% macro net_amount(line) -%}
    case {{ dbt_gate.as_text(line.line_type.sql) }} when 'sale' then 1 when 'refund' then -1 end
    * {{ dbt_gate.exact(dbt_gate.safe_number(line.quantity), 6) }} * {{ dbt_gate.exact(dbt_gate.safe_number(line.unit_price), 6) }}
{%- endmacro %}
