-- The load does not run again for the second night. The margins are wide, since some engines read these times in the session's zone.
{{ made_up(['id', 'committed_at'], [[1, '2026-02-20 12:00:00'], [2, '2026-03-01 12:00:00']]) }}
