{% test change_log(model) %}{{ dbt_gate.evidence(kwargs) }}{% endtest %}


{% macro declare_change_log(given) %}
    {{ return({
        'default': 'fail',
        'asserts': 'validity',
        'on_column': 'key',
        'identity': ['key', 'position'],
        'arguments': {
            'key': {'type': 'columns', 'required': true},
            'position': {'type': 'column', 'required': true, 'kinds': ['text', 'integer', 'decimal', 'float', 'other'] + dbt_gate.time_kinds()},
            'operation': {'type': 'column', 'default': 'operation', 'or_false': true},
            'operations': {'type': 'scalars', 'default': ['insert', 'update', 'delete', 'i', 'u', 'd', 'c', 'r']},
            'snapshot_when': {'type': 'text'},
            'unavailable_value': {'type': 'text', 'default': dbt_gate.debezium_placeholder(), 'or_false': true},
            'order_by': {'type': 'column'},
            'ignore': {'type': 'columns'},
        },
    }) }}
{% endmacro %}


{% macro rule_change_log(test, subject) %}
    {% set args, history, change = test.args, dbt_gate.published_rows(subject), dbt_gate.alias_for(test, 'change') %}
    {% if not args.operations %}{{ return({'problems': ['`operations` must list at least one operation.']}) }}{% endif %}
    {% set names = args.key | map(attribute='name') | join(' or ') %}
    {% set is_snapshot = dbt_gate.bracketed(args.snapshot_when) if args.snapshot_when else dbt_gate.is_operation(args, ['r', 'read']) %}

    {% set checks = [{
        'reason': 'change without ' ~ names,
        'says': 'with no ' ~ names ~ ', which a delete needs too',
        'passes': args.key | map(attribute='sql') | join(' is not null and ') ~ ' is not null',
    }] %}
    {% if args.operation %}
        {% do checks.append({
            'reason': 'unknown operation',
            'says': 'with an operation other than ' ~ args.operations | join(', '),
            'passes': dbt_gate.is_operation(args, args.operations),
        }) %}
    {% endif %}
    {% do checks.append({
        'reason': 'bad position',
        'says': 'with a position that is neither an LSN nor a number',
        'passes': dbt_gate.log_position(args.position) ~ ' is not null or (' ~ args.position.sql ~ ' is null and ' ~ is_snapshot ~ ')',
    }) %}
    {% for fault, says in {
        'repeated position': 'at a position that a different change of the key has too',
        'position behind published': 'at a position before one that is published for the key',
        'position out of order': 'that came after a later change of the key',
    }.items() %}
        {% do checks.append({'reason': fault, 'says': says, 'passes': 'coalesce(' ~ change ~ '_fault, 0) <> ' ~ loop.index}) %}
    {% endfor %}
    {% do checks.extend(dbt_gate.placeholder_checks(test, subject)) %}

    {% set sides = dbt_gate.change_sides(test, subject, history) %}
    {% set lookup = {
        'title': 'The changes that are out of place',
        'select': dbt_gate.misplaced_changes(test, subject, history, sides, change),
        'alias': change,
        'condition': dbt_gate.numbered_equal(sides.batch.identity, change),
    } %}
    {% set join = 'left join (\n    ' ~ dbt_gate.indented(lookup.select, 4) ~ '\n) as ' ~ change ~ ' on ' ~ lookup.condition %}
    {{ return({'checks': checks, 'joins': [join], 'lookup': lookup, 'marks': history.marks}) }}
{% endmacro %}


{#- SQL for whether a change is one of these operations. A feed without the column has none. -#}
{% macro is_operation(args, operations) %}
    {% if not args.operation %}{{ return('1 = 0') }}{% endif %}
    {% set text, listed = dbt_gate.as_text(args.operation.sql), dbt_gate.literals(operations | map('lower') | list) %}
    {#- Lowering every row's would cost more than all the other checks. -#}
    {{ return('(' ~ text ~ ' in (' ~ listed ~ ') or lower(' ~ text ~ ') in (' ~ listed ~ '))') }}
{% endmacro %}
