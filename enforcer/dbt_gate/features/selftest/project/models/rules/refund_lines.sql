-- The second night refunds part of one published sale, too much of another, and a sale that never was.
{{ made_up(
    ['id', 'order_id', 'line_type', 'quantity', 'unit_price_cents', 'currency'],
    [[1, 1, 'sale', 2, 500, 'EUR'], [2, 2, 'sale', 1, 300, 'EUR']],
    then=[[3, 1, 'refund', 1, 500, 'EUR'], [4, 2, 'refund', 2, 300, 'EUR'], [5, 9, 'refund', 1, 100, 'EUR']]
) }}
