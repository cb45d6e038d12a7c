with runs as (
    select * from {{ ref('gate_runs') }}
),

judged_models as (
    select distinct run_id, model from {{ ref('gate_findings') }}
),

counted as (
    select
        runs.product,
        judged_models.model,
        runs.run_id,
        runs.decision,
        runs.decided_at,
        runs.window_start,
        runs.window_end,
        {%- for name in ('input', 'accepted', 'quarantined', 'duplicate') %}
        {{ dbt_gate.recorded_count('runs.counts', 'judged_models.model', name) }} as {{ name }}_rows,
        {%- endfor %}
        runs.window_start is null
            or runs.run_id = max(runs.run_id) over (partition by runs.product, runs.window_start, runs.window_end) as is_latest
    from runs
    join judged_models on judged_models.run_id = runs.run_id
    where runs.decision in ('hold', 'publish')
)

select counted.*, 1.0 * quarantined_rows / nullif(input_rows, 0) as quarantine_rate
from counted
where input_rows is not null
