{#- The four counts, the reasons, and each row rule's finding, all from one small tally of the suspects. -#}
{% macro count_split(build, rules, suspects) %}
    {% set subject = build.subject %}
    {% set groups = (rules | map(attribute='code') | list + ['_gate_reason']) | join(', ') %}
    {% set tally = dbt_gate.scratch_table(
        build, 'tally', 'The suspects, counted',
        'select ' ~ groups ~ ', count(*) as row_count, count(case when _gate_delivery > 1 then 1 end) as duplicates\nfrom ' ~ suspects ~ '\ngroup by ' ~ groups,
    ) %}

    {% set rows = run_query('select _gate_reason, sum(row_count) as row_count, sum(duplicates) as duplicates from ' ~ tally ~ ' group by _gate_reason').rows %}
    {% for row in rows if row[0] is not none %}
        {% do build.reasons.update({row[0]: row[1] | int}) %}
    {% endfor %}
    {% set quarantined, duplicate = build.reasons.values() | sum, rows | map(attribute=2) | map('int') | sum %}
    {% do build.update({'counts': {
        'input': subject['count'], 'accepted': subject['count'] - quarantined - duplicate, 'quarantined': quarantined, 'duplicate': duplicate,
    }}) %}
    {% do subject.update({'quarantined_count': quarantined}) %}

    {% for rule in rules %}
        {% set judged = dbt_gate.count_rows(dbt_gate.judged(rule, subject.rows)) if rule.where else subject['count'] %}
        {% set listed = dbt_gate.candidate_of(build.node) if rule.outcome == 'warn' else dbt_gate.table_for(build.node, 'quarantine') %}
        {% set finding = dbt_gate.settled(dbt_gate.row_finding(rule, tally, rule.code, judged, listed)) %}
        {% do build.findings.update({rule.id: finding}) %}
    {% endfor %}
{% endmacro %}


{% macro count_all_as_accepted(build) %}
    {% set rows = build.subject['count'] %}
    {% do build.update({'counts': {'input': rows, 'accepted': rows, 'quarantined': 0, 'duplicate': 0}}) %}
    {% do build.subject.update({'quarantined_count': 0}) %}
    {% do dbt_gate.note_repeated_merge_key(build, has_use=false) %}
{% endmacro %}
