-- The second night is 5 short.
{{ made_up(['id', 'amount'], [[1, 10], [2, 20], [3, 30]], then=[[1, 10], [2, 20], [3, 25]]) }}
