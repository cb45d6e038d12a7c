{%- set text, whole = dbt.type_string(), dbt.type_bigint() -%}

with findings as (
    {{ dbt_gate.ledger_rows('findings', {
        'run_id': whole, 'model': text, 'check_name': text, 'test': text, 'slot': text, 'outcome': text, 'failures': whole,
        'denominator': whole, 'observed': dbt_gate.engine().double if execute else none, 'pin': text, 'owner': text, 'message': text,
    }) }}
),

runs as (
    select * from {{ ref('gate_runs') }}
)

select runs.product, runs.decision, runs.decided_at, runs.window_start, runs.window_end, findings.*
from findings
join runs on runs.run_id = findings.run_id
