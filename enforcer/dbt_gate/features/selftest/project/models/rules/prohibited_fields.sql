-- The second night has a card number that processors publish for tests, a made-up token and a banned key.
{{ made_up(
    ['id', 'note'],
    [[1, 'order 4111111111111112 shipped'], [2, '{"city": "Bern"}']],
    then=[[1, 'thanks'], [2, 'my card is 4111 1111 1111 1111'], [3, 'paid by tok_1N3T00LkdIwHu7ix8z4Qp2Rv'], [4, '{"email": "x"}']]
) }}
