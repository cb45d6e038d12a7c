-- 100 rows a day, from 2026-02-08 to 2026-03-02.
{% set days = [['2026-03-01'], ['2026-03-02']] %}
{% for number in range(8, 29) %}{% do days.append(['2026-02-' ~ ('0' if number < 10 else '') ~ number]) %}{% endfor %}

with calendar as ({{ made_up(['seen_on'], days) }}),

digits as ({{ made_up(['digit'], [[0], [1], [2], [3], [4], [5], [6], [7], [8], [9]]) }})

select
    calendar.seen_on,
    10 * tens.digit + ones.digit as id,
    case when ones.digit < 5 then 'web' else 'app' end as channel
from calendar
cross join digits as tens
cross join digits as ones
