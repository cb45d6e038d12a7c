{% test change_log(model) %}{{ dbt_gate.evidence(kwargs) }}{% endtest %}


{% macro declare_change_log(given) %}
    {{ return({
        'default': 'fail',
        'asserts': 'validity',
        'on_column': 'key',
        'identity': ['key', 'position'],
        'arguments': {
            'key': {'type': 'columns', 'required': true},
            'position': {'type': 'column', 'required': true, 'kinds': ['text', 'integer', 'decimal', 'float', 'other']},
            'operation': {'type': 'column', 'default': 'operation'},
            'operations': {'type': 'scalars', 'default': ['insert', 'update', 'delete', 'i', 'u', 'd', 'c', 'r']},
            'order_by': {'type': 'column'},
            'ignore': {'type': 'columns'},
        },
    }) }}
{% endmacro %}


{% macro rule_change_log(test, subject) %}
    {% set args, history, change = test.args, dbt_gate.published_rows(subject), dbt_gate.alias_for(test, 'change') %}
    {% if not args.operations %}{{ return({'problems': ['`operations` must list at least one operation.']}) }}{% endif %}
    {% set names, position = args.key | map(attribute='name') | join(' or '), dbt_gate.log_position(args.position) %}
    {% set identity = dbt_gate.comparables(args.key) + [position] %}

    {% set checks = [
        {
            'reason': 'change without ' ~ names,
            'says': 'with no ' ~ names ~ ', which a delete needs too',
            'passes': args.key | map(attribute='sql') | join(' is not null and ') ~ ' is not null',
        },
        {
            'reason': 'unknown operation',
            'says': 'with an operation other than ' ~ args.operations | join(', '),
            'passes': 'lower(' ~ dbt_gate.as_text(args.operation.sql) ~ ') in (' ~ dbt_gate.literals(args.operations | map('lower')) ~ ')',
        },
        {'reason': 'bad position', 'says': 'with a position that is neither an LSN nor a number', 'passes': position ~ ' is not null'},
    ] %}
    {% for fault, says in {
        'repeated position': 'at a position that a different change of the key has too',
        'position behind published': 'at a position before one that is published for the key',
        'position out of order': 'that came after a later change of the key',
    }.items() %}
        {% do checks.append({'reason': fault, 'says': says, 'passes': 'coalesce(' ~ change ~ '_fault, 0) <> ' ~ loop.index}) %}
    {% endfor %}

    {% set join %}left join (
    {{ dbt_gate.indented(dbt_gate.misplaced_changes(test, subject, history, identity, change), 4) }}
) as {{ change }} on {{ dbt_gate.numbered_equal(identity, change) }}
    {%- endset %}
    {{ return({'checks': checks, 'joins': [join], 'marks': history.marks}) }}
{% endmacro %}


{#- A number, or a PostgreSQL LSN such as 16/B374D848 as the number that it stands for. Anything else is NULL. -#}
{% macro log_position(column) -%}
    {%- if dbt_gate.is_quantity(column) %}{{ return(dbt_gate.safe_number(column)) }}{% endif -%}
    {%- set text, halves = 'trim(' ~ dbt_gate.as_text(column.sql) ~ ')', [] -%}
    {%- for half in (1, 2) %}{% do halves.append(dbt_gate.hex_number(dbt.split_part(text, "'/'", half) | trim)) %}{% endfor -%}
    case when {{ dbt_gate.matches(text, '^[0-9A-Fa-f]{1,8}/[0-9A-Fa-f]{1,8}$') }}
    then cast({{ halves[0] }} as decimal(10, 0)) * 4294967296 + {{ halves[1] }}
    else {{ dbt_gate.safe_number(column) }} end
{%- endmacro %}


{#- Each key and position that is out of place, with the number of its fault. A change that is only delivered again has none. -#}
{% macro misplaced_changes(test, subject, history, identity, change) -%}
{%- set args, batch = test.args, dbt_gate.rows_in_play(test, subject) -%}
{%- set key, position = identity[:-1], change ~ '_' ~ identity | length -%}
{%- set keys = dbt_gate.numbered_names(key, change) -%}
{%- set ignored = (args.ignore or dbt_gate.sibling_columns(subject, 'grain', 'ignore') or []) + args.key + [args.position, args.order_by] -%}
{%- set compared = (history.columns or [args.operation]) | rejectattr('name', 'in', ignored | select | map(attribute='name') | list) | list -%}
{%- set payload = dbt_gate.md5(dbt_gate.row_text(compared)) -%}
with changes as (
    select {{ dbt_gate.numbered_as(identity, change) }}, 0 as published, {{ payload }} as payload, {{ args.order_by.sql if args.order_by else 0 }} as arrival
    from {{ batch }} as batch
    {%- if history.rows %}
    union all
    {#- In replace mode every published row is built anew, so it need not be the same. #}
    select {{ identity | join(', ') }}, 1, {{ 'null' if history.mode == 'replace' else payload }}, null
    from {{ dbt_gate.judged(test, history.rows) }} as history
    join (select distinct {{ dbt_gate.numbered_as(key, '_gate_key') }} from {{ batch }} as batch) as changed
        on {{ dbt_gate.numbered_equal(key, '_gate_key') }}
    where {{ history.earlier }}
    {%- endif %}
),

positions as (
    select
        {{ keys }}, {{ position }},
        max(published) as published,
        min(payload) <> max(payload) as is_repeated,
        min(arrival) as arrival,
        max(case when max(published) = 1 then {{ position }} end) over (partition by {{ keys }}) as newest_published,
        max(case when min(published) = 0 then {{ position }} end) over (partition by {{ keys }}) as newest_tonight,
        min(min(arrival)) over (
            partition by {{ keys }} order by {{ position }} desc rows between unbounded preceding and 1 preceding
        ) as first_arrival_of_later
    from changes
    where {{ position }} is not null
    group by {{ keys }}, {{ position }}
),

faults as (
    select
        {{ keys }}, {{ position }},
        case
            when is_repeated then 1
            {%- if history.mode == 'replace' %}
            when newest_tonight < newest_published then 2
            {%- else %}
            when published = 0 and {{ position }} < newest_published then 2
            {%- endif %}
            when published = 0 and first_arrival_of_later < arrival then 3
        end as {{ change }}_fault
    from positions
)

select * from faults where {{ change }}_fault is not null
{%- endmacro %}
