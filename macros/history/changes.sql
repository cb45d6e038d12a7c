{#- How `change_log` compares a batch's changes with each other, and with the published ones. -#}

{#- A number, a time in seconds, or a PostgreSQL LSN such as 16/B374D848 as the number that it stands for. Anything else is NULL. -#}
{% macro log_position(column) -%}
    {%- if dbt_gate.is_quantity(column) %}{{ return(dbt_gate.safe_number(column)) }}{% endif -%}
    {%- if column.kind in dbt_gate.time_kinds() %}{{ return(dbt_gate.epoch_seconds(column.sql) | trim) }}{% endif -%}
    {%- set text, halves = 'trim(' ~ dbt_gate.as_text(column.sql) ~ ')', [] -%}
    {%- for half in (1, 2) %}{% do halves.append(dbt_gate.hex_number(dbt.split_part(text, "'/'", half) | trim)) %}{% endfor -%}
    case when {{ dbt_gate.matches(text, '^[0-9A-Fa-f]{1,8}/[0-9A-Fa-f]{1,8}$') }}
    then cast({{ halves[0] }} as decimal(10, 0)) * 4294967296 + {{ halves[1] }}
    else {{ dbt_gate.safe_number(column) }} end
{%- endmacro %}


{#-
    For the `batch` and the `published` rows, SQL for a change's `identity` (its key, then its position) and its `payload`.
    A column may have been retyped, so each side is read by its own types, and a key whose types differ is compared as text.
-#}
{% macro change_sides(test, subject, history) %}
    {% set args = test.args %}
    {% set ignored = (args.ignore or dbt_gate.sibling_columns(subject, 'grain', 'ignore') or []) + args.key + [args.position, args.order_by] %}
    {% set known = history.columns or [args.operation] | select | list %}
    {% set compared = known | rejectattr('name', 'in', ignored | select | map(attribute='name') | list) | list %}
    {% set stored = history.get('stored', {}) %}

    {% set sides = {} %}
    {% for side, types in (('batch', {}), ('published', stored)) %}
        {% set identity, columns = [], [] %}
        {% for column in args.key %}
            {% set own = types.get(column.name, column) %}
            {% set is_retyped = stored.get(column.name, column).kind != column.kind %}
            {% do identity.append(dbt_gate.canonical_text(own) if is_retyped else dbt_gate.comparable(own)) %}
        {% endfor %}
        {% do identity.append(dbt_gate.log_position(types.get(args.position.name, args.position))) %}
        {% for column in compared %}{% do columns.append(types.get(column.name, column)) %}{% endfor %}
        {% do sides.update({side: {'identity': identity, 'payload': dbt_gate.md5(dbt_gate.row_text(columns))}}) %}
    {% endfor %}
    {{ return(sides) }}
{% endmacro %}


{#-
    CTEs that end in `near_history` and `near_batch`: the rows of the keys that can have a fault. Such a key's digest repeats in the batch,
    or the key is published. Where positions compare as they are, it must be published at or after the batch's first.
-#}
{% macro _near_changes(test, batch, history, sides) -%}
{%- set key, digest = sides.batch.identity[:-1], dbt_gate.key_digest(test.args.key) -%}
{%- if history.rows %}
{%- set published, position = sides.published.identity, history.stored.get(test.args.position.name, test.args.position) -%}
near_history as (
    select *
    from {{ dbt_gate.judged(test, history.rows) }} as history
    where {{ history.earlier }}
        {%- if dbt_gate.is_quantity(position) or position.kind in dbt_gate.time_kinds() %}
        and {{ published[-1] }} >= (select min({{ sides.batch.identity[-1] }}) from {{ batch }} as batch)
        {%- endif %}
        and exists (
            select 1 from (select {{ dbt_gate.numbered_as(key, '_gate_key') }} from {{ batch }} as batch) as tonight
            where {{ dbt_gate.numbered_equal(published[:-1], '_gate_key') }}
        )
),

{% endif -%}
near_batch as (
    select batch.*
    from {{ batch }} as batch
    left join (
        {{ dbt_gate.indented(dbt_gate.repeated_digests_sql(batch ~ ' as batch', digest, '_gate_digest'), 8) }}
    ) as repeated on _gate_digest = {{ digest }}
    {%- if history.rows %}
    left join (select distinct {{ dbt_gate.numbered_as(published[:-1], '_gate_key') }} from near_history) as published
        on {{ dbt_gate.numbered_equal(key, '_gate_key') }}
    {%- endif %}
    where _gate_digest is not null{{ ' or _gate_key_1 is not null' if history.rows else '' }}
)
{%- endmacro %}


{#-
    Each key and position that is out of place, with the number of its fault. A change that is only delivered again has none.
    Only the keys with several changes, or with a published one that is not older, are sorted. Only a position that came twice is hashed.
-#}
{% macro misplaced_changes(test, subject, history, sides, change) -%}
{%- set args, batch, identity = test.args, dbt_gate.rows_in_play(test, subject), sides.batch.identity -%}
{%- set key, position = identity[:-1], change ~ '_' ~ identity | length -%}
{%- set keys, is_rebuilt = dbt_gate.numbered_names(key, change), history.mode == 'replace' -%}
{#- An ephemeral model's types are unknown, so it has no digest. A table that is built anew has nearly all of its keys published. -#}
{%- set narrows = subject.columns is not none and not (is_rebuilt and history.rows) -%}
with {% if narrows %}{{ dbt_gate._near_changes(test, batch, history, sides) }},

{% endif -%}
{%- set batch = 'near_batch' if narrows else batch -%}
batch_keys as (
    select
        {{ dbt_gate.numbered_as(key, '_gate_key') }},
        count(*) as _gate_changes,
        min({{ identity[-1] }}) as _gate_first,
        max({{ identity[-1] }}) as _gate_last
    from {{ batch }} as batch
    group by {{ range(1, key | length + 1) | join(', ') }}
),
{% if history.rows %}
{%- set published = sides.published %}
published_ahead as (
    {#- In replace mode every published row is built anew, so it need not be the same. #}
    select {{ dbt_gate.numbered_as(published.identity, change) }}, {{ dbt_gate.text_value(none) if is_rebuilt else published.payload }} as payload
    from {{ 'near_history' if narrows else dbt_gate.judged(test, history.rows) }} as history
    join batch_keys on {{ dbt_gate.numbered_equal(published.identity[:-1], '_gate_key') }}
    where {{ history.earlier }}
        and {{ published.identity[-1] }} {{ '> _gate_last' if is_rebuilt and not args.order_by else '>= _gate_first' }}
),
{% endif %}
suspect_keys as (
    select {{ dbt_gate.numbered_names(key, '_gate_key') }} from batch_keys where _gate_changes > 1
    {%- if history.rows %}
    union
    select {{ keys }} from published_ahead
    {%- endif %}
),

changes as (
    select {{ dbt_gate.numbered_as(identity, change) }}, 0 as published, {{ args.order_by.sql if args.order_by else 0 }} as arrival
    from {{ batch }} as batch
    join suspect_keys on {{ dbt_gate.numbered_equal(key, '_gate_key') }}
    {%- if history.rows %}
    union all
    select {{ keys }}, {{ position }}, 1, null from published_ahead
    {%- endif %}
),

positions as (
    select
        {{ keys }}, {{ position }},
        count(*) as deliveries,
        max(published) as published,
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

payloads as (
    select {{ keys }}, {{ position }}, {{ sides.batch.payload }} as payload
    from {{ batch }} as batch
    join (select {{ keys }}, {{ position }} from positions where deliveries > 1) as delivered_again
        on {{ dbt_gate.numbered_equal(identity, change) }}
    {%- if history.rows %}
    union all
    select {{ keys }}, {{ position }}, payload from published_ahead
    {%- endif %}
),

faults as (
    select {{ keys }}, {{ position }}, 1 as fault
    from payloads
    group by {{ keys }}, {{ position }}
    having min(payload) <> max(payload)
    union all
    select
        {{ keys }}, {{ position }},
        case
            {%- if is_rebuilt %}
            when newest_tonight < newest_published then 2
            {%- else %}
            when published = 0 and {{ position }} < newest_published then 2
            {%- endif %}
            when published = 0 and first_arrival_of_later < arrival then 3
        end
    from positions
)

select {{ keys }}, {{ position }}, min(fault) as {{ change }}_fault
from faults
where fault is not null
group by {{ keys }}, {{ position }}
{%- endmacro %}
