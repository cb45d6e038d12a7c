with versions as (
    select distinct event_id, learner_id, lesson_id, event_type, attempt_number, event_time
    from {{ ref('judged') }}
)

select event_id from versions group by event_id having count(*) > 1
