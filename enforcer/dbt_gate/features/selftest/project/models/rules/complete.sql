-- The second night loses two orders.
select * from {{ ref('orders') }}
where id = 1 or {{ var('selftest_night') }} = 1
