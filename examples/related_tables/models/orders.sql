select order_id, currency, sum(price_cents) as total_cents
from {{ ref('stg_orders') }}
left join {{ ref('items') }} using (order_id)
group by order_id, currency
