-- One bad row in four is exactly the cap. Two are over it.
{{ made_up(['id', 'amount'], [[1, 10], [2, 20], [3, 30], [4, 0]], then=[[1, 10], [2, 20], [3, 0], [4, 0]]) }}
