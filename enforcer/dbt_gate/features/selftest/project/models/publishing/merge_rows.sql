-- One key changes, and one is new.
{{ made_up(['id', 'amount'], [[1, 10], [2, 20], [3, 30]], then=[[2, 21], [4, 40]]) }}
