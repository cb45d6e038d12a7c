-- The second night has a key conflict.
{{ made_up(['id', 'amount'], [[1, 10], [2, 20], [3, 30]], then=[[1, 11], [2, 20], [2, 21], [3, 30]]) }}
