-- ref() gives the accepted events alone, and pin() the version of the catalog that accepted them, so the join drops nothing.
select
    cast(events.event_time as date) as day,
    lessons.course_id,
    count(*) as completions,
    count(distinct events.learner_id) as learners
from {{ ref('progress_events') }} as events
join {{ source('raw', 'lessons') }} as lessons
    on lessons.lesson_id = events.lesson_id
    and lessons.manifest_id = {{ dbt_gate.pin(ref('progress_events'), 'lesson_id') }}
where events.event_type = 'completed'
group by 1, 2
