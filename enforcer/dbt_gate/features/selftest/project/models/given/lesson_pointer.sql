{{ made_up(['edition'], [['v1']]) }}
