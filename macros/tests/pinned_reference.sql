{% test pinned_reference(model) %}{{ dbt_gate.evidence(kwargs) }}{% endtest %}


{% macro declare_pinned_reference(given) %}
    {% set problems = [] %}
    {% if ['pin', 'pointer', 'as_of'] | select('in', given) | list | length != 1 %}
        {% do problems.append('give exactly one of `pin` (a version), `pointer` (a one-row relation that names it) and `as_of` (a time in a snapshot).') %}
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
    {% set version = dbt_gate.snapshot_version(test, subject, problems) if args.as_of else dbt_gate.manifest_version(test, problems) %}
    {% if problems %}{{ return({'problems': problems}) }}{% endif %}

    {% set fault = version.get('fault') %}
    {% if not fault and not run_query('select 1 as found from ' ~ args.to.sql ~ ' as reference where ' ~ version.filter ~ ' limit 1').rows %}
        {% set fault = args.to.label ~ ' has no rows at ' ~ version.pin ~ '. Load that version, or pin another.' %}
    {% endif %}
    {% if fault %}
        {{ return({'checks': [], 'pin': version.get('pin'), 'fault': none if subject.trial else fault}) }}
    {% endif %}

    {% set lookup = dbt_gate.lookup(test, args.columns | map(attribute='sql') | list, args.to.sql, fields | map(attribute='sql') | list, version.filter) %}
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
    select distinct {% for field in fields %}{{ field }} as {{ known }}_{{ loop.index }}{{ ', ' if not loop.last }}{% endfor %}
    from {{ table }} as reference
    where {{ filter }}
) as {{ known }} on {% for value in values %}{{ known }}_{{ loop.index }} = {{ value }}{{ ' and ' if not loop.last }}{% endfor %}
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


{#- The rows of a dbt snapshot that were valid at one moment: a time, `now`, `window_start` or `window_end`. -#}
{% macro snapshot_version(test, subject, problems) %}
    {% set to, window = test.args.to, subject.window %}
    {% set written = dbt_gate.recorded_pin(test) or {
        'now': subject.now,
        'window_start': dbt_gate.start_of(window.start, window.zone),
        'window_end': dbt_gate.start_of(window.end, window.zone),
    }.get(test.args.as_of, test.args.as_of) %}
    {% set moment = try_or_compiler_error(
        'dbt_gate: ' ~ subject.label ~ ', test pinned_reference: `as_of` must be now, window_start, window_end or a time such as 2026-03-02T00:00:00Z; got `' ~ written ~ '`.',
        modules.datetime.datetime.fromisoformat, written | replace('Z', '+00:00'),
    ) %}
    {% set moment = moment.astimezone(modules.pytz.utc) if moment.tzinfo else modules.pytz.utc.localize(moment) %}

    {% set renamed = (to.node.config.get('snapshot_meta_column_names') if to.node else none) or {} %}
    {% set valid = {} %}
    {% for name in ('dbt_valid_from', 'dbt_valid_to', 'dbt_is_deleted') %}
        {% do valid.update({name: dbt_gate.column_named(renamed.get(name) or name, to, 'as_of', [] if name == 'dbt_is_deleted' else problems)}) %}
    {% endfor %}
    {% if problems %}{{ return({}) }}{% endif %}

    {% set seconds = '%.6f' | format(moment.timestamp()) %}
    {{ return({
        'pin': moment.isoformat(),
        'filter': dbt_gate.epoch_seconds(valid.dbt_valid_from.sql) ~ ' <= ' ~ seconds
            ~ ' and (' ~ valid.dbt_valid_to.sql ~ ' is null or ' ~ dbt_gate.epoch_seconds(valid.dbt_valid_to.sql) ~ ' > ' ~ seconds ~ ')'
            ~ (' and lower(' ~ dbt_gate.as_text(valid.dbt_is_deleted.sql) ~ ") <> 'true'" if valid.dbt_is_deleted else ''),
    }) }}
{% endmacro %}


{#- For `dbt_gate.pin` where there is no build to ask: SQL for the pin that one would take. -#}
{% macro unbuilt_pin(test) %}
    {% set pointer = dbt_gate.node_of(dbt_gate.node_named(test.args.pointer, test.reads)) if test.args.pointer else none %}
    {% if not pointer %}{{ return(dbt_gate.literal(test.args.pin)) }}{% endif %}
    {% set table = (pointer.get('defer_relation') or pointer).relation_name %}
    {{ return('(select max(' ~ test.args.pin_column ~ ') from ' ~ table ~ ')') }}
{% endmacro %}
