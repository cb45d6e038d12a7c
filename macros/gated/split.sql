{#-
    Split the stage into accepted, quarantined and duplicate rows.

    One pass picks out the suspects: rows that break a check or may share a key. They are few, and only they are
    sorted, compared and counted. Besides its checks, a rule that compares rows gives
      prepare    {purpose: select}, scratch tables that its joins read
      suspect    SQL that is true for a row that it must look at again
      computed   {name: SQL}, columns for its `among_suspects` checks
      retries    {applies, same, order}: which good rows are deliveries of one row, and which delivery stays
-#}
{% macro split(build) %}
    {% set subject, rules = build.subject, [] %}
    {% do subject.update({'rejected': '_gate_rejected' if build.stage.get('repaired') else none}) %}
    {% for test in build.tests if test.phase == 'rows' %}
        {% set bound = dbt_gate.bind(test, subject) %}
        {% do rules.append(dict(bound, code='_gate_breach_' ~ loop.index)) %}
        {% do dbt_gate.keep_traits(build, bound) %}
        {% for purpose, select in bound.get('prepare', {}).items() %}
            {% do dbt_gate.scratch_table(build, purpose, 'For ' ~ test.check, select) %}
        {% endfor %}
    {% endfor %}

    {% set suspects = dbt_gate.scratch_table(build, 'suspects', 'The suspects, judged', dbt_gate.suspects_sql(build, rules)) %}
    {% set hashed = subject.columns | rejectattr('name', 'in', build.traits.get('ignore', [])) | list %}
    {% set quarantined %}
select
    {{ dbt_gate.column_list(subject.columns) }},
    _gate_reason,
    {#- A repaired row that is still bad keeps the hash of the raw row, which is what the next repair must match. #}
    {{ 'coalesce(_gate_raw_hash, ' ~ dbt_gate.row_hash(hashed) ~ ')' if build.stage.get('repaired') else dbt_gate.row_hash(hashed) }} as _gate_row_hash
from {{ suspects }}
where _gate_reason is not null
    {%- endset %}
    {% do dbt_gate.store_quarantine(build, quarantined) %}

    {% do dbt_gate.count_split(build, rules, suspects) %}
    {% do dbt_gate.judge_batch(build, 'split') %}
    {% do dbt_gate.take_out(build, '(select _gate_row_id from ' ~ suspects ~ ' where _gate_reason is not null or _gate_delivery > 1)') %}
{% endmacro %}


{% macro suspects_sql(build, rules) -%}
{%- set columns = dbt_gate.column_list(build.subject.columns) ~ (', _gate_raw_hash, _gate_rejected' if build.stage.get('repaired') else '') -%}
{%- set retries = rules | selectattr('retries') | map(attribute='retries') | first -%}
with judged as (
    select
        {{ columns }},
        _gate_input.{{ build.stage.row_id }} as _gate_row_id,
        {%- for rule in rules %}
        {{ dbt_gate.breach_code(rule) | indent(8) }} as {{ rule.code }},
        {%- endfor %}
        {{ (rules | selectattr('suspect') | map(attribute='suspect') | list + [build.subject.rejected or 'false']) | join(' or ') }} as _gate_suspect
    {{ dbt_gate.from_rows(build.subject.rows, rules) | indent(4) }}
),

suspects as (
    select
        {%- for rule in rules %}{% for name, sql in rule.get('computed', {}).items() %}
        {{ sql }} as {{ name }},
        {%- endfor %}{% endfor %}
        judged.*
    from judged
    where _gate_suspect{% for rule in rules %} or {{ rule.code }} is not null{% endfor %}
),

compared as (
    select
        {{ columns }},
        {%- for rule in rules %}
        {%- for name in rule.get('computed', {}) %}
        {{ name }},
        {%- endfor %}
        {%- if rule.checks | selectattr('among_suspects') | list %}
        coalesce({{ rule.code }}, {{ dbt_gate.breach_code(rule, among_suspects=true) | indent(8) }}) as {{ rule.code }},
        {%- else %}
        {{ rule.code }},
        {%- endif %}
        {%- endfor %}
        _gate_row_id
    from suspects
),

reasoned as (
    select
        compared.*,
        {{ dbt_gate.reason_sql(build, rules) | indent(8) }} as _gate_reason
    from compared
)

select
    {{ columns }},
    {%- for rule in rules %}
    {{ rule.code }},
    {%- endfor %}
    _gate_row_id,
    _gate_reason,
    {%- if retries %}
    case when _gate_reason is null and {{ retries.applies }} then
        row_number() over (partition by {{ retries.same | join(', ') }}, _gate_reason is null order by {{ (retries.order + ['_gate_row_id']) | join(', ') }})
    else 1 end as _gate_delivery
    {%- else %}
    1 as _gate_delivery
    {%- endif %}
from reasoned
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


{#- Make the candidate: the stage without the rows whose ids `removed` gives. -#}
{% macro take_out(build, removed) %}
    {% set stage = build.stage %}
    {% if not stage.in_place %}
        {% set rows %}
select {{ dbt_gate.column_list(build.subject.columns) }}
from {{ stage.relation }} as _gate_input
where not exists (select 1 from {{ removed }} as removed where removed._gate_row_id = _gate_input.{{ stage.row_id }})
        {%- endset %}
        {{ return(dbt_gate.copy_to_candidate(build, rows)) }}
    {% endif %}
    {% if build.counts.accepted < build.counts.input %}
        {% do dbt_gate.step(build, 'Take the quarantined and duplicate rows out', dbt_gate.delete_rows_sql(stage.relation, removed)) %}
    {% endif %}
    {% do build.update({'candidate': stage.relation}) %}
{% endmacro %}
