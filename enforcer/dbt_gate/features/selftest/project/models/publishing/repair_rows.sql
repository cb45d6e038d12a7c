-- Row 3 is repaired between the nights.
{{ made_up(['id', 'amount'], [[1, 10], [2, 20], [3, 0]]) }}
