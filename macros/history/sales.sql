{#-
    The checks that `sale_key` adds to refund_lines, with their joins and marks. `line_checks` are the test's others.

    A refund is weighed against the lines that readers would have: tonight's rows that no rule sets aside, each once,
    and the published rows that this publish leaves in place.
-#}
{% macro sale_rule(test, subject, line_checks) %}
    {% set args, history, balance = test.args, dbt_gate.published_rows(subject), dbt_gate.alias_for(test, 'balance') %}
    {% set refund_key = args.refund_key or args.sale_key %}
    {% if refund_key | length != args.sale_key | length %}
        {{ return({'problems': ['`sale_key` and `refund_key` must be equally long; got ' ~ args.sale_key | length ~ ' and ' ~ refund_key | length ~ '.']}) }}
    {% elif subject.building and not history.mode and dbt_gate.follows_window(subject) %}
        {{ return({'problems': [
            '`sale_key` looks for earlier sales in the model\'s published table, and this model has none. '
            ~ 'Give it `gate_publish`, or move `sale_key` to the model that is published.'
        ]}) }}
    {% endif %}

    {% set line = {
        'is_refund': dbt_gate.as_text(args.line_type.sql) ~ " = 'refund'",
        'sale': [],
        'currency': dbt_gate.as_text(args.currency.sql),
        'amount': dbt_gate.net_amount(args),
    } %}
    {% for column in args.sale_key %}
        {% set own, named = dbt_gate.comparable(column), dbt_gate.comparable(refund_key[loop.index0]) %}
        {% do line.sale.append(own if own == named else dbt_gate.either(line.is_refund, named, own)) %}
    {% endfor %}

    {% set others = dbt_gate.rules_that_set_aside(test, subject) %}
    {% set grain = dbt_gate.tests_on(subject.node) | selectattr('declaration.keys_rows') | first if subject.building %}
    {% set grain = dbt_gate.resolved(grain, subject, []) if grain %}
    {% set balances = dbt_gate.balances_sql(test, subject, history, line, [dict(test, checks=line_checks)] + others, grain, balance) %}
    {% set joins = ['left join (\n    ' ~ dbt_gate.indented(balances, 4) ~ '\n) as ' ~ balance ~ ' on ' ~ dbt_gate.numbered_equal(line.sale + [line.currency], balance)] %}

    {#- A refund that readers have stays, or one refund too many would pull the earlier ones out of a rebuilt day. -#}
    {% set covered = balance ~ '_left >= 0' %}
    {% if history.rows and grain %}
        {% set settled, values = dbt_gate.alias_for(test, 'settled'), dbt_gate.comparables(grain.args.key) + line.sale + [line.currency, line.amount] %}
        {% do joins.append(
            'left join (\n    select distinct ' ~ dbt_gate.numbered_as(values, settled) ~ '\n    from ' ~ history.rows ~ ' as history\n    where ' ~ line.is_refund
            ~ '\n) as ' ~ settled ~ ' on ' ~ dbt_gate.numbered_equal(values, settled)
        ) %}
        {% set covered = covered ~ ' or ' ~ settled ~ '_1 is not null' %}
    {% endif %}

    {% set checks = [] %}
    {% for reason, says, passes in [
        ('refund without a sale', 'that refund no known sale', balance ~ '_sales > 0'),
        ('refund in another currency', 'that refund a sale in another currency', balance ~ '_sales_alike > 0'),
        ('refunds exceed the sale', 'that would refund more than was sold', covered),
    ] %}
        {% do checks.append({'reason': reason, 'says': says, 'passes': 'not ' ~ line.is_refund ~ ' or ' ~ passes}) %}
    {% endfor %}
    {{ return({'checks': line_checks + checks, 'joins': joins, 'marks': history.marks}) }}
{% endmacro %}


{#- The model's other row rules that take rows out of this build, bound. Conflicts under a key are left to `balances_sql`. -#}
{% macro rules_that_set_aside(test, subject) %}
    {% set rules = [] %}
    {% for other in dbt_gate.tests_on(subject.node) if subject.building and other.phase == 'rows' and other.id != test.id and other.outcome != 'warn' %}
        {% set bound = dbt_gate.bind(other, dict(subject, without_sales=true)) %}
        {% do rules.append(dict(bound, joins=[]) if other.declaration.get('keys_rows') else bound) %}
    {% endfor %}
    {{ return(rules) }}
{% endmacro %}


{#- For each sale that tonight refunds, and each currency: its sale lines, those in that currency, and the amount left. -#}
{% macro balances_sql(test, subject, history, line, rules, grain, balance) -%}
{%- set batch = dbt_gate.rows_in_play(test, subject) -%}
{%- set sale, in_currency = dbt_gate.numbered_names(line.sale, balance), dbt_gate.numbered_names(line.sale + [line.currency], balance) -%}
{%- set is_refunded = dbt_gate.numbered_equal(line.sale, '_gate_sale') -%}
{%- set key = dbt_gate.comparables(grain.args.key) if grain else [] -%}
{%- set keys = dbt_gate.numbered_names(key, '_gate_line') -%}
{%- set keeps_published = history.rows and history.mode != 'replace' -%}
{%- set described -%}
        {{ dbt_gate.numbered_as(line.sale + [line.currency], balance) }},
        {{ dbt_gate.either(line.is_refund, 0, 1) }} as is_sale,
        {{ dbt_gate.indented(line.amount, 4) }} as amount
        {{- ',\n        ' ~ dbt_gate.numbered_as(key, '_gate_line') if grain }}
{%- endset -%}
with _gate_refunded as (
    select distinct {{ dbt_gate.numbered_as(line.sale, '_gate_sale') }} from {{ batch }} as batch where {{ line.is_refund }}
),
{%- if keeps_published %}

_gate_published as (
    select
        {{ described }}
    from {{ dbt_gate.judged(test, history.rows) }} as history
    join _gate_refunded on {{ is_refunded }}
    where {{ history.outside }}
),
{%- endif %}
{%- if grain %}

{# A row of another sale matters too if it shares a key with one of these lines, which it may replace or conflict with. -#}
_gate_keys as (
    select distinct {{ dbt_gate.numbered_as(key, '_gate_key') }} from {{ batch }} as batch join _gate_refunded on {{ is_refunded }}
    {%- if keeps_published %}
    union
    select {{ keys }} from _gate_published
    {%- endif %}
),
{%- endif %}

_gate_deliveries as (
    select
        {{ described }},
        {%- if grain %}
        {%- set ignored = grain.args.ignore | map(attribute='name') | list %}
        case when {{ dbt_gate.bracketed(grain.where or '1 = 1') }} and _gate_key_1 is not null
        then {{ dbt_gate.row_text(subject.columns | rejectattr('name', 'in', ignored) | list) }} end as payload,
        {%- endif %}
        case
            {%- for rule in rules %}
            when {{ dbt_gate.indented(dbt_gate.breach_code(rule), 12) }} is not null then 0
            {%- endfor %}
            else 1
        end as is_good
    {{ dbt_gate.indented(dbt_gate.from_rows(batch, rules), 4) }}
    left join _gate_refunded on {{ is_refunded }}
    {%- if grain %}
    left join _gate_keys on {{ dbt_gate.numbered_equal(key, '_gate_key') }}
    {%- endif %}
    where _gate_sale_1 is not null{{ ' or _gate_key_1 is not null' if grain }}
),

_gate_tonight as (
    select
        _gate_deliveries.*,
        {%- if grain %}
        case
            when payload is null then is_good
            {%- if grain.outcome != 'warn' %}
            when min(payload) over (partition by {{ keys }}) <> max(payload) over (partition by {{ keys }}) then 0
            {%- endif %}
            when row_number() over (partition by payload order by is_good desc) > 1 then 0
            else is_good
        end as stays
        {%- else %}
        is_good as stays
        {%- endif %}
    from _gate_deliveries
),

_gate_lines as (
    select {{ in_currency }}, stays * is_sale as is_sale, case when stays = 1 then amount else 0 end as amount
    from _gate_tonight
    {%- if keeps_published %}
    union all
    select {{ in_currency }}, is_sale, amount
    from _gate_published
    {%- if grain %}
    where not exists (
        select 1 from _gate_tonight
        where stays = 1{% for name in keys.split(', ') %} and _gate_tonight.{{ name }} = _gate_published.{{ name }}{% endfor %}
    )
    {%- endif %}
    {%- endif %}
)

select
    {{ in_currency }},
    sum(sum(is_sale)) over (partition by {{ sale }}) as {{ balance }}_sales,
    sum(is_sale) as {{ balance }}_sales_alike,
    sum(amount) as {{ balance }}_left
from _gate_lines
group by {{ in_currency }}
{%- endmacro %}
