-- The load does not run again for the second night.
{{ made_up(['id', 'committed_at'], [[1, '2026-03-02 01:00:00'], [2, '2026-03-02 03:00:00']]) }}
