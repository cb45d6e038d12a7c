select order_id, line_id, line_type, course_id, quantity, unit_price_cents, currency, day
from {{ source('raw', 'order_lines') }}
where {{ dbt_gate.in_window('day') }}
