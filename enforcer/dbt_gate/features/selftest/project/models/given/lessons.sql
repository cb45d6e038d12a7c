{{ made_up(['edition', 'lesson_id'], [['v1', 1], ['v1', 2], ['v2', 1], ['v2', 2], ['v2', 3]]) }}
