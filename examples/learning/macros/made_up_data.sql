{#- The numbers 0 to count - 1 as `n`, for a count of at most 1,000. -#}
{% macro numbers(count) %}
    {% set digits %}(select 0 as digit{% for digit in range(1, 10) %} union all select {{ digit }}{% endfor %}){% endset %}
    (
        select n
        from (
            select 100 * hundreds.digit + 10 * tens.digit + ones.digit as n
            from {{ digits }} as hundreds cross join {{ digits }} as tens cross join {{ digits }} as ones
        ) as thousand
        where n < {{ count }}
    )
{% endmacro %}


{% macro label(prefix, number) %}concat('{{ prefix }}', cast({{ number }} as {{ dbt.type_string() }})){% endmacro %}


{#- 1,000 events a day. On Monday three are sent twice and one has attempt 0. On Tuesday 40 are for two new lessons. -#}
{% macro made_up_events() %}
    with events as (
        select n as id, mod(n, 24) as lesson, case when n = 500 then 0 else 1 + mod(n, 2) end as attempt, timestamp '2026-03-02 12:00:00' as event_time
        from {{ numbers(997) }} as monday
        union all
        select n, mod(n, 24), 1 + mod(n, 2), timestamp '2026-03-02 12:00:00'
        from {{ numbers(3) }} as retries
        union all
        select 1000 + n, case when n < 40 then 24 + mod(n, 2) else mod(n, 24) end, 1 + mod(n, 2), timestamp '2026-03-03 12:00:00'
        from {{ numbers(1000) }} as tuesday
    )
    select
        {{ label('evt_', 'id') }} as event_id,
        {{ label('lrn_', 'mod(id, 311)') }} as learner_id,
        {{ label('les_', 'lesson') }} as lesson_id,
        case when mod(id, 5) < 3 then 'completed' else 'checkpoint' end as event_type,
        attempt as attempt_number,
        event_time
    from events
{% endmacro %}


{% macro made_up_checkpoints() %}
    select timestamp '2026-03-03 03:00:00' as committed_at union all select timestamp '2026-03-04 03:00:00'
{% endmacro %}


{#- Tuesday's version adds les_24 and les_25. -#}
{% macro made_up_lessons() %}
    {% for manifest, count in [('dim-2026-03-02', 24), ('dim-2026-03-03', 26)] %}
        {{ 'union all' if not loop.first }}
        select {{ label('les_', 'n') }} as lesson_id, {{ label('crs_', 'mod(n, 4)') }} as course_id, '{{ manifest }}' as manifest_id
        from {{ numbers(count) }} as lessons
    {% endfor %}
{% endmacro %}


{% macro made_up_courses() %}
    select {{ label('crs_', 'n') }} as course_id, 'catalog-2026-03' as manifest_id from {{ numbers(4) }} as courses
{% endmacro %}


{#- 120 sales on Monday. On Tuesday 150 more, and refunds of six of Monday's. -#}
{% macro made_up_order_lines() %}
    with lines as (
        select n as id, 1 as line, 'sale' as line_type, date '2026-03-02' as day from {{ numbers(120) }} as monday
        union all
        select 120 + n, 1, 'sale', date '2026-03-03' from {{ numbers(150) }} as tuesday
        union all
        select n, 2, 'refund', date '2026-03-03' from {{ numbers(6) }} as refunds
    )
    select
        {{ label('ord_', 'id') }} as order_id,
        {{ label('ln_', 'line') }} as line_id,
        line_type,
        {{ label('crs_', 'mod(id, 4)') }} as course_id,
        1 as quantity,
        2900 + 1000 * mod(id, 4) as unit_price_cents,
        case mod(id, 3) when 0 then 'USD' when 1 then 'EUR' else 'INR' end as currency,
        day
    from lines
{% endmacro %}


{% macro made_up_ledger() %}
    select day, currency, sum(case line_type when 'refund' then -1 else 1 end * quantity * unit_price_cents) as net_cents
    from {{ source('raw', 'order_lines') }}
    group by day, currency
{% endmacro %}
