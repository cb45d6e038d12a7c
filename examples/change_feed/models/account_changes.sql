with landed as (
    select
        *,
        -- A snapshot read has no position, so its offset tells it from the key's other reads.
        coalesce(cast(lsn as text), 'read ' || stream_offset) as change_id
    from {{ ref('raw_account_events') }}
    where {{ dbt_gate.in_window('landed_on') }}
)

select
    account_id,
    change_id,
    op,
    lsn,
    -- A change that is delivered again keeps its first place.
    min(stream_offset) over (partition by account_id, change_id) as stream_offset,
    tier,
    terms
from landed
