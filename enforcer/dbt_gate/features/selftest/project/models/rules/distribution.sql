-- Of the second night's two days, one has lost its channel.
select seen_on, id, case when seen_on < {{ typed('2026-03-02') }} then channel end as channel
from {{ ref('visits') }}
where {{ dbt_gate.in_window('seen_on') }}
