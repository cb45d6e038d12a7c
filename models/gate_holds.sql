{%- set accumulates = dbt_gate.accumulates(dbt_gate.published_products(), 'product') -%}

with runs as (
    select * from {{ ref('gate_runs') }} where decision in ('hold', 'publish') and not is_rolled_back
),

-- Only a publish of the held day ends a hold. A product whose days do not add up has one series, under a NULL day.
decided_days as (
    select product, run_id, decision, decided_at, {{ dbt_gate.each_day('window_start', 'window_end') }} as day
    from runs {{ dbt_gate.for_each_day('window_start', 'window_end') }}
    where window_start is not null and {{ accumulates }}
    union all
    select product, run_id, decision, decided_at, cast(null as date)
    from runs
    where window_start is null or not ({{ accumulates }})
),

episodes as (
    select
        decided_days.*,
        count(case when decision = 'publish' then 1 end) over (
            partition by product, day order by run_id rows between unbounded preceding and 1 preceding
        ) as earlier_publishes
    from decided_days
),

held as (
    select
        product,
        day,
        min(case when decision = 'hold' then decided_at end) as first_held_at,
        count(case when decision = 'hold' then 1 end) as holds,
        min(case when decision = 'publish' then decided_at end) as published_at
    from episodes
    group by product, day, earlier_publishes
)

select
    held.*,
    ({{ dbt_gate.epoch_seconds('published_at') }} - {{ dbt_gate.epoch_seconds('first_held_at') }}) / 3600.0 as hours_to_publish
from held
where holds > 0
