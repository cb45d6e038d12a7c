select order_id, currency from {{ ref('raw_orders') }}
