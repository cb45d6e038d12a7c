{#-
    The select list of a rule's SQL. Every argument is SQL, but `outcome`: what any failures mean.
    `warnings` counts what deserves a warning when nothing fails. `measures` is JSON text that later nights compare with.
-#}
{% macro finding(failures, outcome, message, denominator='null', observed='null', measures='null', warnings='0') -%}
    {%- set outcome_sql %}case when ({{ failures }}) > 0 then '{{ outcome }}' when ({{ warnings }}) > 0 then 'warn' else 'pass' end{% endset -%}
    {%- set count_sql %}case when ({{ failures }}) > 0 then {{ failures }} else {{ warnings }} end{% endset -%}
    {{ return(dbt_gate.finding_columns(outcome_sql, count_sql, message, denominator, observed, measures)) }}
{%- endmacro %}


{#- An `observed` that is NaN or infinite becomes NULL, since neither JSON nor a SQL literal can spell it. -#}
{% macro finding_columns(outcome, failures, message, denominator, observed, measures) %}
    {%- set observed = 'cast(' ~ observed ~ ' as ' ~ dbt_gate.engine().double ~ ')' %}
    {{ dbt_gate.as_text(outcome) }} as outcome,
    cast({{ failures }} as {{ dbt.type_bigint() }}) as failures,
    cast({{ denominator }} as {{ dbt.type_bigint() }}) as denominator,
    case when abs({{ observed }}) < 1e38 then {{ observed }} end as observed,
    {{ dbt_gate.as_text(message) }} as message,
    {{ dbt_gate.as_text(measures) }} as measures
{%- endmacro %}


{#- A finding that needs no query. -#}
{% macro finding_of(outcome, message) %}
    {{ return({'outcome': outcome, 'failures': 0 if outcome in ('pass', 'skipped') else 1, 'message': message}) }}
{% endmacro %}


{% macro known_finding_sql(finding) -%}
select {{ dbt_gate.finding_columns(
    dbt_gate.literal(finding.outcome),
    finding.failures,
    dbt_gate.literal(finding.message),
    'null' if finding.get('denominator') is none else finding.denominator,
    'null' if finding.get('observed') is none else finding.observed,
    dbt_gate.literal(finding.get('measures')),
) }}
{%- endmacro %}


{#- Run a finding's SQL now, and keep its values in its place. -#}
{% macro settled(finding) %}
    {% if not finding.get('sql') %}{{ return(finding) }}{% endif %}
    {% set row = dbt_gate.named_rows(finding.sql)[0] %}
    {{ return(dict(
        finding, sql=none, outcome=row['outcome'], failures=row['failures'] | int, message=row['message'], measures=row['measures'],
        denominator=none if row['denominator'] is none else row['denominator'] | int,
        observed=none if row['observed'] is none else row['observed'] | float,
    )) }}
{% endmacro %}


{#- The finding of a rule about the whole batch. The rule gives `sql`, or a `finding` that it reached without any. -#}
{% macro batch_finding(bound, subject) %}
    {% if subject.trial and bound.phase != 'screen' %}
        {{ return(dbt_gate.finding_of('pass', 'Not judged: --empty and --sample read only part of the batch.')) }}
    {% endif %}
    {{ return(dict(bound.get('finding') or {'sql': bound.sql}, query=bound.get('query'), breakdown=bound.get('breakdown'))) }}
{% endmacro %}
