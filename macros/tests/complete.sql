{% test complete(model) %}{{ dbt_gate.evidence(kwargs) }}{% endtest %}


{% macro declare_complete(given) %}
    {{ return({
        'default': 'fail',
        'asserts': 'reconciliation',
        'phase': 'test',
        'on_column': 'key',
        'identity': ['upstream', 'key'],
        'arguments': {
            'upstream': {'type': 'relation', 'required': true},
            'key': {'type': 'columns', 'required': true},
            'upstream_key': {'type': 'columns', 'of': 'upstream'},
            'upstream_day': {'type': 'column', 'of': 'upstream', 'kinds': dbt_gate.time_kinds()},
            'upstream_filter': {'type': 'text'},
        },
    }) }}
{% endmacro %}


{% macro rule_complete(test, subject) %}
    {% set args, problems = test.args, [] %}
    {% set upstream_key = args.upstream_key or dbt_gate.columns_like(args.key, args.upstream, problems) %}
    {% if not problems and upstream_key | length != args.key | length %}
        {% do problems.append('`key` and `upstream_key` must be equally long; got ' ~ args.key | length ~ ' and ' ~ upstream_key | length ~ '.') %}
    {% endif %}
    {% if problems %}{{ return({'problems': problems}) }}{% endif %}

    {% set filters = [
        upstream_key | map(attribute='sql') | join(' is not null and ') ~ ' is not null',
        dbt_gate.window_filter(args.upstream_day.sql, subject.window) if args.upstream_day,
        dbt_gate.bracketed(args.upstream_filter) if args.upstream_filter,
    ] %}
    {% set places = [
        {'is': 'upstream', 'rows': args.upstream.sql, 'key': upstream_key, 'filter': filters | select | join(' and ')},
        {'is': 'here', 'rows': dbt_gate.judged(test, subject.rows), 'key': args.key},
    ] + dbt_gate.places_on_the_way(subject, args.upstream.node, [args.key, upstream_key]) %}
    {% set traced = dbt_gate.traced_keys(places | selectattr('key') | list) %}

    {% set keyless = places | rejectattr('key') | map(attribute='label') | unique | list %}
    {% set advice = ' Look for a join or a filter that drops them.'
        ~ (' Without `upstream_day`, the keys of every day count.' if not args.upstream_day and dbt_gate.follows_window(subject) else '')
        ~ (' The rows set aside by ' ~ keyless | join(', ') ~ ' lack the key\'s columns, and were not searched.' if keyless else '') %}
    {% set message = dbt_gate.either(
        'missing > 0',
        dbt_gate.sentence(
            '{} of {} keys ({}) of ' ~ args.upstream.label ~ ' are neither here nor in a quarantine on the way.{}',
            dbt_gate.figure('missing'), dbt_gate.figure('expected'), dbt_gate.percent('missing', 'expected'), dbt_gate.literal(advice),
        ),
        dbt_gate.sentence('All {} keys of ' ~ args.upstream.label ~ ' are accounted for, {} of them in a quarantine.', dbt_gate.figure('expected'), dbt_gate.figure('aside')),
    ) %}

    {% set sql %}
select {{ dbt_gate.finding(failures='missing', outcome=test.outcome, denominator='expected', observed='1.0 * missing / nullif(expected, 0)', message=message) }}
from (
    select
        count(*) as expected,
        count(case when is_here = 0 and is_aside = 0 then 1 end) as missing,
        count(case when is_here = 0 and is_aside = 1 then 1 end) as aside
    from (
        {{ dbt_gate.indented(traced, 8) }}
    ) as traced
) as totals
    {%- endset %}
    {% set named %}{% for column in upstream_key %}key_{{ loop.index }} as {{ column.sql }}{{ ', ' if not loop.last }}{% endfor %}{% endset %}
    {{ return({'sql': sql, 'query': 'select ' ~ named ~ ' from (\n' ~ traced ~ '\n) as traced\nwhere is_here = 0 and is_aside = 0'}) }}
{% endmacro %}


{#- The columns of `owner` that are named like these. -#}
{% macro columns_like(columns, owner, mistakes) %}
    {% set found = [] %}
    {% for column in columns %}{% do found.append(dbt_gate.column_named(column.name, owner, 'upstream_key', mistakes)) %}{% endfor %}
    {{ return(found) }}
{% endmacro %}


{#-
    Where else a key may rightly be: the quarantine of each gated model after the upstream, up to the subject itself.
    A model that reads on from a watermark has dealt with some keys before, so its published table and queue count too.
    A place's `key` is the first of `spellings` that it has, or none.
-#}
{% macro places_on_the_way(subject, upstream, spellings) %}
    {% set index, places = dbt_gate.project_index(), [] %}
    {% set lineage = dbt_gate.reachable([subject.node.unique_id], index.parents) %}
    {#- An upstream that is no ancestor, such as a list of expected keys, may have its rows in any ancestor. -#}
    {% set is_ancestor = upstream and upstream.unique_id in lineage and upstream.unique_id != subject.node.unique_id %}
    {% set below = dbt_gate.reachable(index.children[upstream.unique_id], index.children) if is_ancestor else lineage %}
    {% for id in below if id in lineage and id in graph.nodes and dbt_gate.is_gated(graph.nodes[id]) %}
        {% set node = graph.nodes[id] %}
        {% set stamp, tables = dbt_gate.stamp_of(node), {} %}
        {% set reads_on = stamp and stamp.marks | selectattr('watermark') | list %}
        {% for table in [dbt_gate.table_for(node, 'quarantine'), dbt_gate.table_for(node, 'queue') if reads_on] | select %}
            {% do tables.update({table | string: 'aside'}) if dbt_gate.table_exists(table) %}
        {% endfor %}
        {% set readers = dbt_gate.history_of(node) if reads_on %}
        {% do tables.update({readers.sql: 'here'}) if readers %}

        {% for table, role in tables.items() %}
            {% set owner, keys = {'label': dbt_gate.label_of(node), 'columns': dbt_gate.columns_of(table)}, [] %}
            {% for spelling in spellings %}{% do keys.append(dbt_gate.columns_like(spelling, owner, [])) %}{% endfor %}
            {% set whole = [] %}
            {% for key in keys if none not in key %}{% do whole.append(key) %}{% endfor %}
            {% do places.append({'is': role, 'rows': table, 'label': owner.label, 'key': whole | first | default(none)}) %}
        {% endfor %}
    {% endfor %}
    {{ return(places) }}
{% endmacro %}


{#- Each upstream key, and whether it `is_here` or `is_aside`. A key that was cast on the way is compared as text. -#}
{% macro traced_keys(places) -%}
{%- set keys = dbt_gate.numbered_names(places[0].key, 'key') -%}
select {{ keys }}, max(is_here) as is_here, max(is_aside) as is_aside
from (
    {%- for place in places %}
    {%- set values = [] %}
    {%- for column in place.key %}
        {%- set types = places | map(attribute='key.' ~ loop.index0 ~ '.type') | unique | list %}
        {%- set kinds = places | map(attribute='key.' ~ loop.index0 ~ '.kind') | unique | list %}
        {%- set alike = (types | length == 1 and types[0]) or kinds in (['integer'], ['decimal']) %}
        {%- do values.append(dbt_gate.comparable(column) if alike else dbt_gate.as_text(column.sql) if 'unknown' in kinds else dbt_gate.canonical_text(column)) %}
    {%- endfor %}
    select {{ dbt_gate.numbered_as(values, 'key') }}{% for role in ('upstream', 'here', 'aside') %}, {{ (place['is'] == role) | int }} as is_{{ role }}{% endfor %}
    from {{ place.rows }} as place{{ ' where ' ~ place.filter if place.filter }}
    {{- '\n    union all' if not loop.last }}
    {%- endfor %}
) as places
group by {{ keys }}
having max(is_upstream) = 1
{%- endmacro %}
