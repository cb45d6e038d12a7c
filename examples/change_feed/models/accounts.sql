-- ref() gives the whole history with tonight's changes in it, and dbt_gate.batch() tonight's alone.
with changes as (
    select *
    from {{ ref('account_changes') }}
    where account_id in (select account_id from {{ dbt_gate.batch(ref('account_changes')) }} as tonight)
),

ranked as (
    select
        account_id,
        op,
        lsn,
        tier,
        -- Debezium leaves out a large value that an update did not touch, so take the newest one that it gave.
        first_value(terms) over (
            partition by account_id
            order by coalesce(terms = '__debezium_unavailable_value', false), stream_offset desc
        ) as terms,
        row_number() over (partition by account_id order by stream_offset desc) as newness
    from changes
)

select account_id, op, lsn, tier, terms
from ranked
where newness = 1
