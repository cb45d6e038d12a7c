-- The second night's window starts on 1 March, so it leaves February alone and replaces that day.
{{ made_up(
    ['id', 'amount', 'sold_on'],
    [[1, 10, '2026-02-28'], [2, 20, '2026-03-01'], [3, 30, '2026-03-01']],
    then=[[2, 21, '2026-03-01'], [4, 40, '2026-03-02']]
) }}
