{% test pinned_reference(model) %}{{ dbt_gate.evidence(kwargs) }}{% endtest %}


{% macro declare_pinned_reference(given) %}
    {% set problems = [] %}
    {% if ['pin', 'pointer', 'as_of'] | select('in', given) | list | length != 1 %}
        {% do problems.append('give exactly one of `pin` (a version), `pointer` (a one-row relation that names it) and `as_of` (a time in a snapshot).') %}
    {% endif %}
    {% if 'as_of' in given and 'pin_column' in given %}
        {% do problems.append('`as_of` reads the snapshot\'s own times, so it takes no `pin_column`.') %}
    {% endif %}
    {% if ('field' in given) == ('fields' in given) %}
        {% do problems.append('give `field`, the column of `to` to look in, or `fields` for a composite key.') %}
    {% endif %}
    {{ return({
        'default': 'quarantine',
        'asserts': 'references',
        'on_column': 'columns',
        'pins': 'columns',
        'identity': ['columns', 'to'],
        'problems': problems,
        'arguments': {
            'to': {'type': 'relation', 'required': true},
            'columns': {'type': 'columns', 'required': true},
            'field': {'type': 'column', 'of': 'to'},
            'fields': {'type': 'columns', 'of': 'to'},
            'pin_column': {'type': 'column', 'of': 'to', 'required': 'as_of' not in given},
            'pin': {'type': 'scalar'},
            'pointer': {'type': 'relation'},
            'as_of': {'type': 'scalar'},
            'allow_null': {'type': 'boolean', 'default': false},
        },
    }) }}
{% endmacro %}


{% macro rule_pinned_reference(test, subject) %}
    {% set args = test.args %}
    {% set fields, problems = args.fields or [args.field], [] %}
    {% if fields | length != args.columns | length %}
        {% do problems.append('`columns` and `fields` must be equally long; got ' ~ args.columns | length ~ ' and ' ~ fields | length ~ '.') %}
    {% endif %}
    {#- A build may bind a rule twice, and must not see the pointer move in between. -#}
    {% set taken = dbt_gate.shared().setdefault('pins', {}) if subject.building else {} %}
    {% set version = taken.get(test.id) or (dbt_gate.snapshot_version(test, subject, problems) if args.as_of else dbt_gate.manifest_version(test, problems)) %}
    {% if problems %}{{ return({'problems': problems}) }}{% endif %}
    {% do taken.update({test.id: version}) %}

    {% set fault = version.get('fault') %}
    {% if not fault and not run_query('select 1 as found from ' ~ args.to.sql ~ ' as reference where ' ~ version.filter ~ ' limit 1').rows %}
        {% set fault = args.to.label ~ ' has no rows at ' ~ version.pin ~ '. Load that version, or pin another.' %}
    {% endif %}
    {% if fault %}
        {{ return({'checks': [], 'pin': version.get('pin'), 'fault': none if subject.trial else fault}) }}
    {% endif %}

    {#- Text against another type is compared as text. A cast the other way would fail on the very values that are unknown. -#}
    {% set values, known = [], [] %}
    {% for column, field in zip(args.columns, fields) %}
        {% set kinds = [column.kind, field.kind] %}
        {% set as_text = kinds.count('text') == 1 and 'unknown' not in kinds %}
        {% do values.append(dbt_gate.canonical_text(column) if as_text else column.sql) %}
        {% do known.append(dbt_gate.canonical_text(field) if as_text else field.sql) %}
    {% endfor %}
    {% set lookup = dbt_gate.lookup(test, values, args.to.sql, known, version.filter) %}
    {% set names = args.columns | map(attribute='name') | join(', ') %}
    {% set nulls = (args.columns | map(attribute='sql') | join(' is null or ') ~ ' is null or ') if args.allow_null else '' %}
    {{ return({
        'pin': version.pin,
        'joins': [lookup.join],
        'checks': [{
            'reason': names ~ ' is not in ' ~ args.to.label,
            'says': 'with a ' ~ names ~ ' that is not in ' ~ args.to.label ~ ' at ' ~ version.pin,
            'passes': nulls ~ lookup.found,
        }],
        'breakdown_by': {'title': 'Commonest unknown ' ~ names, 'columns': args.columns},
    }) }}
{% endmacro %}


{#- A join that finds `values` among the `fields` of `table`, and the SQL that says whether it did. -#}
{% macro lookup(test, values, table, fields, filter='1 = 1') %}
    {% set known = dbt_gate.alias_for(test, 'known') %}
    {% set join %}left join (
    select distinct {{ dbt_gate.numbered_as(fields, known) }}
    from {{ table }} as reference
    where {{ filter }}
) as {{ known }} on {{ dbt_gate.numbered_equal(values, known) }}
    {%- endset %}
    {{ return({'join': join, 'found': known ~ '_1 is not null'}) }}
{% endmacro %}


{#- `dbt-gate backfill` hands a day's recorded pins back, by slot. -#}
{% macro recorded_pin(test) %}
    {{ return((var('gate_pins', none) or {}).get(test.slot)) }}
{% endmacro %}


{% macro manifest_version(test, problems) %}
    {% set args = test.args %}
    {% set pin = dbt_gate.recorded_pin(test) or args.pin %}
    {% if pin is none and args.pointer %}
        {% set column = dbt_gate.column_named(args.pin_column.name, args.pointer, 'pin_column', problems) %}
        {% if problems %}{{ return({}) }}{% endif %}
        {% set pins = run_query('select ' ~ dbt_gate.canonical_text(column) ~ ' as pin from ' ~ args.pointer.sql ~ ' as pointer limit 2').rows %}
        {% if pins | length > 1 %}
            {{ return({'fault': args.pointer.label ~ ' has several rows, so it names no one version of ' ~ args.to.label ~ '. Leave it one.'}) }}
        {% endif %}
        {% set pin = pins[0][0] ~ ('+00:00' if column.kind == 'timestamptz' else '') if pins and pins[0][0] is not none else none %}
    {% endif %}
    {% if pin is none %}
        {{ return({'fault': 'There is no pin: nothing names a version of ' ~ args.to.label ~ '. Point at one.'}) }}
    {% endif %}
    {{ return({'pin': pin, 'filter': args.pin_column.sql ~ ' = ' ~ dbt_gate.literal(pin)}) }}
{% endmacro %}


{#- For `dbt_gate.pin` where there is no build to ask: SQL for the pin that one would take. -#}
{% macro unbuilt_pin(test) %}
    {% if test.args.as_of %}{{ return(dbt_gate.literal(dbt_gate.snapshot_moment(test, dbt_gate.clock(), 'dbt_gate.pin').isoformat())) }}{% endif %}
    {% set pointer = dbt_gate.node_of(dbt_gate.node_named(test.args.pointer, test.reads)) if test.args.pointer else none %}
    {% if not pointer %}{{ return(dbt_gate.literal(test.args.pin)) }}{% endif %}
    {% set table = (pointer.get('defer_relation') or pointer).relation_name %}
    {{ return('(select max(' ~ test.args.pin_column ~ ') from ' ~ table ~ ')') }}
{% endmacro %}
