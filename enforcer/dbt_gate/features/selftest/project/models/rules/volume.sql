-- Of the second night's two days, one has a tenth of its rows.
select * from {{ ref('visits') }}
where {{ dbt_gate.in_window('seen_on') }} and (seen_on < {{ typed('2026-03-02') }} or id < 10)
