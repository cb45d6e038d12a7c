{#-
    The rows that break a check or repeat another, each with its breach codes, its reason and its delivery's number.

    Most rows can be judged alone. Only those that may share a key are sorted and compared, so the two kinds take
    separate scans, and each row is judged in one of them. A rule that `sees_all_rows` puts them all in one.
    Besides its checks, a rule that compares rows gives
      repeats    {purpose, select}, a scratch table with a row for each key that may repeat, which its joins read
      suspect    SQL that is true for a row that it must compare with others
      computed   {name: SQL}, columns for its `among_suspects` checks
      retries    {applies, same, order}: which rows are deliveries of one row, and which good delivery stays.
                 Its `among_suspects` checks can read each delivery's number, `_gate_nth`.
-#}
{% macro suspects_sql(build, rules) -%}
{%- set columns = dbt_gate.column_list(build.subject.columns) ~ (', _gate_raw_hash, _gate_rejected' if build.stage.get('repaired') else '') -%}
{%- set codes = rules | map(attribute='code') | list -%}
{%- set stored = ([columns, '_gate_row_id'] + codes) | join(', ') -%}
{%- set breaches %}{{ build.subject.rejected or 'false' }}{% for code in codes %} or {{ code }} is not null{% endfor %}{% endset -%}
{%- set comparing = rules | selectattr('suspect') | list -%}
{%- set may_repeat = 'true' if comparing and rules | selectattr('sees_all_rows') | list else comparing | map(attribute='suspect') | join(' or ') -%}
with alone as (
    {{ dbt_gate.indented(dbt_gate.judged_sql(build, rules, columns, 'not (' ~ (may_repeat or 'false') ~ ')'), 4) }}
)
{%- if may_repeat %},

repeated as (
    {{ dbt_gate.indented(dbt_gate.judged_sql(build, rules, columns, may_repeat, with_computed=true), 4) }}
),
{#- The first rule's retries collapse. It comes last, so that they are numbered once the others' conflicts are known. #}
{%- for rule in comparing | reverse %}

numbered_{{ loop.index }} as (
    select
        unnumbered.*,
        {{ dbt_gate.indented(dbt_gate.delivery_sql(build, rules, rule.retries), 8) }} as _gate_nth
    from {{ 'repeated' if loop.first else 'compared_' ~ loop.index0 }} as unnumbered
),

compared_{{ loop.index }} as (
    select
        {{ columns }},
        {%- for other in rules %}
        {%- for name in other.get('computed', {}) %}
        {{ name }},
        {%- endfor %}
        {%- if other.code == rule.code %}
        coalesce({{ rule.code }}, {{ dbt_gate.indented(dbt_gate.breach_code(rule, among_suspects=true), 8) }}) as {{ rule.code }},
        {%- else %}
        {{ other.code }},
        {%- endif %}
        {%- endfor %}
        {%- if loop.last %}
        _gate_nth,
        {%- endif %}
        _gate_row_id
    from numbered_{{ loop.index }}
),
{%- endfor %}

reasoned as (
    select
        {{ stored }},
        {{ dbt_gate.indented(dbt_gate.reason_sql(build, rules), 8) }} as _gate_reason,
        _gate_nth
    from compared_{{ comparing | length }}
)

select
    {{ stored }},
    _gate_reason,
    case when _gate_reason is null then _gate_nth else 1 end as _gate_delivery
from reasoned
where _gate_nth > 1 or {{ breaches }}

union all
{%- endif %}

select
    {{ stored }},
    {{ dbt_gate.indented(dbt_gate.reason_sql(build, rules), 4) }} as _gate_reason,
    1 as _gate_delivery
from alone
where {{ breaches }}
{%- endmacro %}


{#- The stage's rows that meet `condition`, with each rule's breach code. -#}
{% macro judged_sql(build, rules, columns, condition, with_computed=false) -%}
select
    {{ columns }},
    {%- for rule in rules %}
    {{ dbt_gate.indented(dbt_gate.breach_code(rule), 4) }} as {{ rule.code }},
    {%- for name, sql in rule.get('computed', {}).items() if with_computed %}
    {{ sql }} as {{ name }},
    {%- endfor %}
    {%- endfor %}
    _gate_input.{{ build.stage.row_id }} as _gate_row_id
{{ dbt_gate.from_rows(build.subject.rows, rules) }}
where {{ condition }}
{%- endmacro %}


{#-
    A row's place among the deliveries of it, the good ones first. The rule's own conflicts are not known yet and need not
    be: they fall on all deliveries alike.
-#}
{% macro delivery_sql(build, rules, retries) -%}
case when {{ retries.applies }} then row_number() over (
    partition by {{ retries.same | join(', ') }}
    order by {{ dbt_gate.indented(dbt_gate.reason_sql(build, rules), 4) }} is not null, {{ (retries.order + ['_gate_row_id']) | join(', ') }}
) else 1 end
{%- endmacro %}


{#- A row's one reason: the first that holds the batch, else the first that quarantines, in the tests' fixed order. -#}
{% macro reason_sql(build, rules) -%}
case
    when {{ build.subject.rejected or '1 = 0' }} then {{ dbt_gate.text_value('rejected') }}
    {%- for outcome in ('fail', 'quarantine') %}{% for rule in rules %}{% for check in rule.checks %}
    {%- if dbt_gate.outcome_of(rule, check) == outcome %}
    when {{ rule.code }} = {{ loop.index }} then {{ dbt_gate.literal(check.reason) }}
    {%- endif %}
    {%- endfor %}{% endfor %}{% endfor %}
end
{%- endmacro %}
