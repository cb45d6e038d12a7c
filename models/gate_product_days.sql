{%- set products = dbt_gate.published_products() -%}
{%- set grace_minutes = (dbt_gate.on_time_hours() | float * 60) | int -%}
{%- set before_grace = {'sql': '(' ~ dbt.dateadd('minute', -grace_minutes, 'published_at') | trim ~ ')', 'kind': 'timestamptz'} -%}

with status as (
    {{ dbt_gate.status_rows(products) }}
),

decided_days as (
    select product, decision, decided_at, is_rolled_back, {{ dbt_gate.each_day('window_start', 'window_end') }} as day
    from {{ ref('gate_runs') }} {{ dbt_gate.for_each_day('window_start', 'window_end') }}
    where window_start is not null
),

outcomes as (
    select
        product,
        day,
        min(case when decision = 'publish' and not is_rolled_back then decided_at end) as first_published_at,
        count(case when decision = 'hold' then 1 end) as holds
    from decided_days
    group by product, day
),

-- A day on which nothing ran is late too, so every day between a product's first and last has a row.
-- The days after the last are only here to tell when it falls due.
spans as (
    select
        product,
        min(day) as first_day,
        max(day) as last_day,
        max(adopted_day) as adopted_until,
        cast({{ dbt.dateadd('day', 63, 'max(day)') }} as date) as end_day
    from (
        select product, day, cast(null as date) as adopted_day from outcomes
        union all
        select product, day, case when last_decision = 'adopt' then day end from status where day is not null
    ) as known
    group by product
),

days as (
    select product, last_day, adopted_until, {{ dbt_gate.each_day('first_day', 'end_day') }} as day
    from spans {{ dbt_gate.for_each_day('first_day', 'end_day') }}
),

scheduled as (
    select days.*, {{ dbt_gate.is_due(products, 'product', 'day') }} and not coalesce(day <= adopted_until, false) as is_due
    from days
),

-- Where days add up in a table, gate_status says which of them readers still have.
judged as (
    select
        scheduled.product,
        scheduled.day,
        scheduled.last_day,
        scheduled.is_due,
        min(case when scheduled.is_due then scheduled.day end) over (
            partition by scheduled.product order by scheduled.day desc rows between unbounded preceding and 1 preceding
        ) as falls_due,
        case
            when status.published_at is not null then coalesce(outcomes.first_published_at, status.published_at)
            when not ({{ dbt_gate.accumulates(products, 'scheduled.product') }}) then outcomes.first_published_at
        end as published_at,
        coalesce(outcomes.holds, 0) as holds
    from scheduled
    left join outcomes on outcomes.product = scheduled.product and outcomes.day = scheduled.day
    left join status on status.product = scheduled.product and status.day = scheduled.day
)

select
    product,
    day,
    published_at,
    holds,
    ({{ dbt_gate.epoch_seconds('published_at') }} - {{ dbt_gate.epoch_seconds('day') }}) / 3600.0 - 24 as hours_after_day,
    case
        when is_due then coalesce({{ dbt_gate.day_of(before_grace, dbt_gate.clock().window.zone if execute else 'UTC') }} < falls_due, false)
    end as is_on_time,
    is_due
from judged
where day <= last_day
