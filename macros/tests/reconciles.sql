{% test reconciles(model) %}{{ dbt_gate.evidence(kwargs) }}{% endtest %}


{% macro declare_reconciles(given) %}
    {% set problems = [] %}
    {% if ('expected' in given) == ('ledger' in given) %}
        {% do problems.append('give either `expected`, a total, or `ledger` with `ledger_amount`.') %}
    {% endif %}
    {% for name in ('ledger_amount', 'ledger_day', 'ledger_filter', 'by') if name in given and 'ledger' not in given %}
        {% do problems.append('`' ~ name ~ '` needs `ledger`.') %}
    {% endfor %}
    {{ return({
        'default': 'fail',
        'asserts': 'reconciliation',
        'phase': 'test',
        'identity': ['ledger', 'amount', 'by'],
        'limits': ['tolerance'],
        'problems': problems,
        'arguments': {
            'expected': {'type': 'number'},
            'ledger': {'type': 'relation'},
            'ledger_amount': {'type': 'text', 'required': 'ledger' in given},
            'ledger_day': {'type': 'column', 'of': 'ledger', 'kinds': dbt_gate.time_kinds()},
            'ledger_filter': {'type': 'text'},
            'amount': {'type': 'text'},
            'by': {'type': 'texts', 'default': []},
            'tolerance': {'type': 'number', 'min': 0, 'default': '0'},
        },
    }) }}
{% endmacro %}


{% macro rule_reconciles(test, subject) %}
    {% set args, problems = test.args, [] %}
    {% set line = none if args.amount else dbt_gate.line_columns(subject, problems) %}
    {% if problems %}
        {{ return({'problems': ['without `amount` it adds up sale and refund lines, but ' ~ problems[0]]}) }}
    {% endif %}
    {% set gaps = dbt_gate.reconciled_groups(test, subject, line) %}
    {% set missed = 'difference is null or currencies > 1 or abs(difference) > ' ~ args.tolerance %}

    {% set night = subject.window.start %}
    {% set drifts = dbt_gate.drift_warnings(test, night) if args.tolerance | float else {} %}
    {% set drift = [] %}
    {% for sign, words in drifts.items() %}{% do drift.append(dbt_gate.either('difference ' ~ sign ~ ' 0', dbt_gate.literal(words))) %}{% endfor %}
    {% set drift = dbt_gate.joined(drift) %}
    {#- A miss has been reported for what it is, and says nothing of a drift. -#}
    {% set remembered = 'coalesce(' ~ dbt_gate.either('misses = 0', dbt_gate.number_text('difference')) ~ ", 'null')" %}

    {% set against = args.ledger.label if args.ledger else 'the expected total' %}
    {% set message %}case
        when mixed > 0 then {{ dbt_gate.literal('The lines are in several currencies, which cannot be added together. Add the currency to `by`.') }}
        when misses > 0 then {{ dbt_gate.joined([
            dbt_gate.either(
                'totals = 1',
                dbt_gate.literal('The total misses ' ~ against ~ '.'),
                dbt_gate.sentence('{} of {} totals miss ' ~ against ~ '.', dbt_gate.figure('misses'), dbt_gate.figure('totals')),
            ),
            dbt_gate.either('unlisted > 0', dbt_gate.sentence(' ' ~ against ~ ' has no total for {}.', dbt_gate.figure('unlisted'))),
            dbt_gate.either('one_sided > unlisted', dbt_gate.sentence(' ' ~ subject.label ~ ' has no total for {}.', dbt_gate.figure('one_sided - unlisted'))),
            dbt_gate.either('misses > one_sided', dbt_gate.sentence(
                ' The widest gap is {}, and the tolerance ' ~ args.tolerance ~ '.', dbt_gate.number_text('widest')
            )),
        ]) }}
        else {{ dbt_gate.sentence(
            '{} ' ~ against ~ ', to within {}.{}',
            dbt_gate.either('totals = 1', "'The total matches'", dbt_gate.sentence('{} totals match', dbt_gate.figure('totals'))),
            dbt_gate.number_text('widest'), drift,
        ) }}
    end{% endset %}

    {% set sql %}
select {{ dbt_gate.finding(
    failures='misses', warnings=dbt_gate.either(drift ~ " <> ''", 1, 0), outcome=test.outcome, denominator='totals', observed='difference',
    message=message, measures=dbt_gate.measures_sql({night: dbt_gate.sentence('{"difference": {}}', remembered)}),
) }}
from (
    select
        count(*) as totals,
        count(case when {{ missed }} then 1 end) as misses,
        count(case when difference is null then 1 end) as one_sided,
        count(case when ledger is null then 1 end) as unlisted,
        count(case when currencies > 1 then 1 end) as mixed,
        coalesce(max(abs(difference)), 0) as widest,
        sum(difference) as difference
    from (
        {{ dbt_gate.indented(gaps, 8) }}
    ) as gaps
) as summary
    {%- endset %}
    {% set query = 'select * from (\n' ~ dbt_gate.reconciled_groups(test, subject, line, explained=true) ~ '\n) as gaps\nwhere ' ~ missed ~ (' or difference <> 0' if drifts else '') %}
    {{ return({'sql': sql, 'query': query, 'breakdown': {'title': 'Missed totals', 'query': query}}) }}
{% endmacro %}


{#-
    Per group: the accepted total, the ledger's, and their difference, which is NULL if either is missing.
    `explained` adds the amount in quarantine. That is left out of the test, since a bad row may break the `amount` expression.
-#}
{% macro reconciled_groups(test, subject, line, explained=false) -%}
{%- set args = test.args -%}
{%- set amount = dbt_gate.exact(dbt_gate.net_amount(line) if line else dbt_gate.bracketed(args.amount)) -%}
{%- set currency = dbt_gate.as_text(line.currency.sql if line else 'null') -%}
{%- set named %}{% for group in args.by %}{{ dbt_gate.bracketed(group) }} as group_{{ loop.index }}, {% endfor %}{% endset -%}
{%- set groups %}{% for group in args.by %}group_{{ loop.index }}{{ ', ' if not loop.last }}{% endfor %}{% endset -%}
{#- Without groups, a batch with no rows has a total, and it is 0. -#}
{%- set accepted = "sum(case when side = 'accepted' then amount end)" -%}
{%- set accepted = accepted if args.by else "case when count(case when side = 'accepted' then 1 end) = 0 then 0 else " ~ accepted ~ ' end' -%}
{%- set ledger = "case when count(case when side = 'ledger' and amount is null then 1 end) = 0 then sum(case when side = 'ledger' then amount end) end" -%}
select
    {{ groups ~ ',' if groups }}
    {{ accepted }} as accepted,
    {{ ledger }} as ledger,
    {{ accepted }} - {{ ledger }} as difference,
    {%- if explained and subject.quarantined %}
    sum(case when side = 'quarantined' then amount end) as in_quarantine,
    {%- endif %}
    case when min(currency) <> max(currency) then 2 else 1 end as currencies
from (
    select {{ named }}'accepted' as side, {{ amount }} as amount, {{ currency }} as currency
    from {{ dbt_gate.judged(test, subject.rows) }} as accepted_rows
    {%- if explained and subject.quarantined %}
    union all
    select {{ named }}'quarantined', {{ amount }}, null
    from {{ dbt_gate.judged(test, subject.quarantined) }} as quarantined_rows
    {%- endif %}
    union all
    {%- if args.ledger %}
    select {{ named }}'ledger', {{ dbt_gate.exact(dbt_gate.bracketed(args.ledger_amount)) }}, null
    from {{ args.ledger.sql }} as ledger_rows
    where {{ dbt_gate.window_filter(args.ledger_day.sql, subject.window) if args.ledger_day else '1 = 1' }}
        {%- if args.ledger_filter %} and {{ dbt_gate.bracketed(args.ledger_filter) }}{% endif %}
    {%- else %}
    select 'ledger', {{ dbt_gate.exact(args.expected) }}, null
    {%- endif %}
) as sides
{%- if groups %}
group by {{ groups }}
{%- endif %}
{%- endmacro %}
