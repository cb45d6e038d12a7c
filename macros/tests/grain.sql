{% test grain(model) %}{{ dbt_gate.evidence(kwargs) }}{% endtest %}


{% macro declare_grain(given) %}
    {{ return({
        'default': 'fail',
        'asserts': 'uniqueness',
        'keys_rows': true,
        'on_column': 'key',
        'arguments': {
            'key': {'type': 'columns', 'required': true},
            'ignore': {'type': 'columns', 'default': []},
        },
    }) }}
{% endmacro %}


{% macro rule_grain(test, subject) %}
    {% set key, ignore = test.args.key, test.args.ignore %}
    {% set names = key | map(attribute='name') | list %}
    {% if ignore | selectattr('name', 'in', names) | list %}
        {{ return({'problems': ['a column cannot be in both `key` and `ignore`.']}) }}
    {% endif %}

    {% set whole_key = {
        'reason': 'missing ' ~ names | join(' or '),
        'says': 'with no ' ~ names | join(' or '),
        'passes': key | map(attribute='sql') | join(' is not null and ') ~ ' is not null',
        'outcome': 'quarantine',
    } %}
    {% set rule = dbt_gate.grain_in_build(test, subject, whole_key) if subject.building else dbt_gate.grain_by_scan(test, subject, whole_key) %}
    {{ return(dict(rule, traits={
        'key': names,
        'ignore': ignore | map(attribute='name') | list,
        'unique': not test.where and test.outcome != 'warn',
    })) }}
{% endmacro %}


{#- A table that is already built cannot drop its retries, so any repeat fails. -#}
{% macro grain_by_scan(test, subject, whole_key) %}
    {% set values, repeated = dbt_gate.comparables(test.args.key), dbt_gate.alias_for(test, 'repeated') %}
    {% set join %}left join (
    select {% for value in values %}{{ value }} as {{ repeated }}_{{ loop.index }}{{ ', ' if not loop.last }}{% endfor %}
    from {{ dbt_gate.judged(test, subject.rows) }} as keyed
    group by {{ values | join(', ') }}
    having count(*) > 1
) as {{ repeated }} on {% for value in values %}{{ repeated }}_{{ loop.index }} = {{ value }}{{ ' and ' if not loop.last }}{% endfor %}
    {%- endset %}
    {{ return({
        'joins': [join],
        'checks': [whole_key, {'reason': 'repeated key', 'says': 'with a key that another row has too', 'passes': repeated ~ '_1 is null'}],
    }) }}
{% endmacro %}


{#- Find the few repeated keys by digest, so that only their rows are sorted and compared, by their real keys and payloads. -#}
{% macro grain_in_build(test, subject, whole_key) %}
    {% set values, repeated = dbt_gate.comparables(test.args.key), dbt_gate.alias_for(test, 'repeated') %}
    {% set digest, purpose = dbt_gate.key_digest(test.args.key, subject.rows), repeated[6:] %}

    {% set ignored = test.args.ignore | map(attribute='name') | list %}
    {% set compared = subject.columns | rejectattr('name', 'in', ignored + test.args.key | map(attribute='name') | list) | list %}
    {#- A rejected row has been settled by its owner, and conflicts with nothing. -#}
    {% set takes_part = [whole_key.passes, dbt_gate.bracketed(test.where) if test.where, 'not ' ~ subject.rejected if subject.rejected] | select | join(' and ') %}

    {#- The digest comes first in the sort, being the cheapest to compare. It is NULL for a row that takes no part. -#}
    {% set group = dbt_gate.alias_for(test, 'group') %}
    {% set same_key = [group] + values %}
    {#- Each payload has one first delivery, so counting those compares no values and needs no second sort. -#}
    {% set payloads = 'count(case when _gate_nth = 1 then 1 end) over (partition by ' ~ same_key | join(', ') ~ ')' %}

    {#- As a subquery, it has no hidden columns that could clash with the model's. -#}
    {% set digests = '(select * from ' ~ dbt_gate.table_for(subject.node, 'tmp_' ~ purpose) ~ ')' %}
    {% set conflicting = dbt_gate.table_for(subject.node, 'quarantine') %}
    {{ return({
        'repeats': {'purpose': purpose, 'select': dbt_gate.repeated_digests_sql(subject.rows, digest, repeated ~ '_digest')},
        'joins': ['left join ' ~ digests ~ ' as ' ~ repeated ~ ' on ' ~ repeated ~ '_digest = ' ~ digest],
        'suspect': repeated ~ '_digest is not null',
        'computed': {group: 'case when ' ~ takes_part ~ ' then ' ~ digest ~ ' end'},
        'checks': [whole_key, {
            'reason': 'conflicting key',
            'says': 'with a key that a different row has too',
            'passes': group ~ ' is null or ' ~ payloads ~ ' = 1',
            'among_suspects': true,
        }],
        'retries': {'applies': group ~ ' is not null', 'same': same_key + dbt_gate.payload(compared), 'order': dbt_gate.comparables(test.args.ignore)},
        'query': dbt_gate.failing_rows(
            dict(test, **dbt_gate.grain_by_scan(test, subject, whole_key)), subject.rows
        ) if test.outcome == 'warn' else (
            'select * from ' ~ conflicting ~ ' where _gate_reason in (' ~ dbt_gate.literals([whole_key.reason, 'conflicting key']) ~ ')'
        ),
    }) }}
{% endmacro %}
