-- One row stays, one changes, one goes and one comes.
{{ made_up(['id', 'amount'], [[1, 10], [2, 20], [3, 30]], then=[[1, 10], [2, 21], [4, 40]]) }}
