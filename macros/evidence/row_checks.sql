{#- How a row rule becomes SQL and a finding. The materialization and the test on a plain table share all of it. -#}

{#-
    The number of the first check that a row breaks, or NULL. A CASE tries them in order, so one can guard the next one's cast.
    Checks marked `among_suspects` compare rows with each other, and the split runs them in a second step.
-#}
{% macro breach_code(bound, among_suspects=false) -%}
    {%- set cases = [] -%}
    {%- for check in bound.checks -%}
        {%- if check.get('among_suspects', false) == among_suspects -%}
            {%- do cases.append('when not coalesce(' ~ dbt_gate.bracketed(check.passes) ~ ', false) then ' ~ loop.index) -%}
        {%- endif -%}
    {%- endfor -%}
    {%- if not cases %}{{ return('cast(null as ' ~ dbt.type_int() ~ ')') }}{% endif -%}
case
    {%- if bound.where %}
    when not coalesce({{ dbt_gate.bracketed(bound.where) }}, false) then null
    {%- endif %}
    {{ cases | join('\n    ') }}
end
{%- endmacro %}


{% macro from_rows(rows, bound_tests) -%}
from {{ rows }} as _gate_input
{%- for bound in bound_tests %}{% for join in bound.get('joins', []) %}
{{ join }}
{%- endfor %}{% endfor %}
{%- endmacro %}


{#- A name that no other test on the subject uses. -#}
{% macro alias_for(test, purpose) %}
    {{ return('_gate_' ~ purpose ~ '_' ~ local_md5(test.id)[:6]) }}
{% endmacro %}


{#- A check's own outcome stands unless the whole test is lowered to a warning. -#}
{% macro outcome_of(bound, check) %}
    {% set own = check.get('outcome') %}
    {{ return(bound.outcome if not own or bound.outcome == 'warn' else bound.quarantine if own == 'quarantine' else own) }}
{% endmacro %}


{#-
    `tally` has a `row_count` for each value of the breach code in its column `code`.
    `listed` is where the failing rows can be found afterwards.
-#}
{% macro row_finding(bound, tally, code, denominator, listed) %}
    {% if bound.get('fault') %}
        {{ return(dict(dbt_gate.finding_of('warn' if bound.outcome == 'warn' else 'fail', bound.fault), pin=bound.get('pin'))) }}
    {% endif %}

    {% set by_outcome, details = {}, [] %}
    {% for check in bound.checks %}
        {% set count = 'breaches_' ~ loop.index %}
        {% do by_outcome.setdefault(dbt_gate.outcome_of(bound, check), []).append(count) %}
        {% set says = dbt_gate.literal(check.get('says') or 'with the reason "' ~ check.reason ~ '"') %}
        {% do details.append(dbt_gate.either(count ~ ' > 0', dbt_gate.sentence(
            '{} {}', dbt_gate.either(count ~ ' = breaches', "','", dbt_gate.sentence('; {}', dbt_gate.figure(count))), says
        ))) %}
    {% endfor %}
    {% set outcome %}case
        {%- for name in ('fail', 'quarantine', 'warn') if name in by_outcome %} when {{ by_outcome[name] | join(' + ') }} > 0 then '{{ name }}'{% endfor %}
        {{- ' when 1 = 0 then null' if not by_outcome }} else 'pass' end
    {%- endset %}
    {% set message = dbt_gate.either(
        'breaches > 0',
        dbt_gate.sentence('{} of {} rows break the rule' ~ '{}' * details | length ~ '.', dbt_gate.figure('breaches'), dbt_gate.figure('judged'), *details),
        dbt_gate.sentence('All {} rows pass.', dbt_gate.figure('judged')),
    ) %}

    {% set sql %}
select {{ dbt_gate.finding_columns(outcome, 'breaches', message, 'judged', '1.0 * breaches / nullif(judged, 0)', 'null') }}
from (
    select
        {%- for check in bound.checks %}
        coalesce(sum(case when {{ code }} = {{ loop.index }} then row_count end), 0) as breaches_{{ loop.index }},
        {%- endfor %}
        coalesce(sum(case when {{ code }} is not null then row_count end), 0) as breaches,
        {{ denominator }} as judged
    from {{ dbt_gate.indented(tally | string, 4) }} as tally
) as totals
    {%- endset %}

    {% set query = bound.get('query') or dbt_gate.failing_rows(bound, listed) %}
    {% set breakdown = none %}
    {% if bound.get('breakdown_by') %}
        {% set columns = bound.breakdown_by.columns | map(attribute='sql') | join(', ') %}
        {% set breakdown = {
            'title': bound.breakdown_by.title,
            'query': 'select ' ~ columns ~ ', count(*) as row_count\nfrom (\n' ~ query ~ '\n) as failing\ngroup by ' ~ columns ~ '\norder by row_count desc',
        } %}
    {% endif %}
    {{ return({'sql': sql, 'pin': bound.get('pin'), 'query': query, 'breakdown': breakdown}) }}
{% endmacro %}


{% macro failing_rows(bound, rows) -%}
select _gate_input.*
{{ dbt_gate.from_rows(rows, [bound]) }}
where {{ dbt_gate.breach_code(bound) }} is not null
{%- endmacro %}
