-- The second night has a new change, one from before the published one, and an unknown operation.
{{ made_up(
    ['id', 'lsn', 'op'],
    [[1, '0/A0', 'insert'], [1, '1/0F', 'update'], [2, '1/10', 'insert']],
    then=[[2, '1/20', 'update'], [1, '0/FF', 'update'], [3, '1/30', 'upsert']]
) }}
