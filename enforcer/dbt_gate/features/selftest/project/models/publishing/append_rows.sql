-- One row comes again, and one is new.
{{ made_up(['id', 'amount'], [[1, 10], [2, 20], [3, 30]], then=[[3, 30], [4, 40]]) }}
