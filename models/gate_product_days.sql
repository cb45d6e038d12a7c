{%- set hours = var('gate_on_time_hours', 24) | float -%}

with decided_days as (
    select product, decision, decided_at, is_rolled_back, {{ dbt_gate.each_day('window_start', 'window_end') }} as day
    from {{ ref('dbt_gate', 'gate_runs') }}
    where window_start is not null
),

outcomes as (
    select
        product,
        day,
        min(case when decision = 'publish' and not is_rolled_back then decided_at end) as published_at,
        count(case when decision = 'hold' then 1 end) as holds
    from decided_days
    group by product, day
),

-- A day on which nothing ran is late too, so every day between a product's first and last has a row.
spans as (
    select product, min(window_start) as first_day, max(window_end) as end_day
    from {{ ref('dbt_gate', 'gate_runs') }}
    where window_start is not null
    group by product
),

days as (
    select product, {{ dbt_gate.each_day('first_day', 'end_day') }} as day
    from spans
),

timed as (
    select
        days.product,
        days.day,
        outcomes.published_at,
        coalesce(outcomes.holds, 0) as holds,
        ({{ dbt_gate.epoch_seconds('outcomes.published_at') }} - {{ dbt_gate.epoch_seconds('days.day') }}) / 3600.0 - 24 as hours_after_day
    from days
    left join outcomes on outcomes.product = days.product and outcomes.day = days.day
)

select timed.*, coalesce(hours_after_day <= {{ hours }}, false) as is_on_time
from timed
