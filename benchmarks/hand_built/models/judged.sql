select
    events.*,
    case
        when events.event_id is null then 'missing key'
        when not coalesce(events.event_type in ('checkpoint', 'completed'), false) then 'unknown event type'
        when not coalesce(events.attempt_number >= 1, false) then 'attempt below 1'
        when lessons.lesson_id is null then 'unknown lesson'
    end as reason,
    row_number() over (partition by events.event_id order by events.event_time) as nth_delivery
from {{ source('raw', 'events') }} as events
left join {{ ref('current_lessons') }} as lessons on lessons.lesson_id = events.lesson_id
