select event_id, learner_id, lesson_id, event_type, attempt_number, event_time
from {{ source('raw', 'events') }}
where {{ dbt_gate.in_window('event_time') }}
