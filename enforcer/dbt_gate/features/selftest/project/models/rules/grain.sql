-- A row that came twice. Then two different rows under one key.
{{ made_up(['id', 'amount'], [[1, 10], [2, 20], [2, 20]], then=[[1, 10], [2, 20], [2, 21]]) }}
