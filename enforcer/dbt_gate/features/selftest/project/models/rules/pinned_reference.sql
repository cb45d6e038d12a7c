-- Lesson 3 is only in a later edition than the pinned one.
-- depends_on: {{ ref('lessons') }}
-- depends_on: {{ ref('lesson_pointer') }}
{{ made_up(['id', 'lesson_id'], [[1, 1], [2, 2]], then=[[1, 1], [2, 2], [3, 3]]) }}
