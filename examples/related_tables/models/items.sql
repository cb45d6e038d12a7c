-- depends_on: {{ ref('stg_orders') }}
select item_id, order_id, price_cents from {{ ref('raw_items') }}
