select event_id, learner_id, lesson_id, event_type, attempt_number, event_time
from {{ ref('judged') }}
where nth_delivery = 1 and reason is null
