-- The second night has a bad amount, a NULL and a bad code.
{{ made_up(
    ['id', 'amount', 'code'],
    [[1, 10, 'A.1'], [2, 20, 'B.2']],
    then=[[1, 10, 'A.1'], [2, 0, 'B.2'], [3, none, 'C.3'], [4, 40, 'D-4']]
) }}
