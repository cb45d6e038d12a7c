-- Every cast is safe, because ref() gives only the rows that passed the rules on landed_lines.
select
    day,
    cast(line_no as integer) as line_no,
    upper(invoice_no) as invoice_no,
    line_type,
    stock_code,
    description,
    cast(cast(quantity as decimal(18, 1)) as integer) as quantity,
    cast(100 * cast(unit_price as decimal(18, 6)) as bigint) as unit_price_pence,
    cast(invoice_date as timestamp) as invoiced_at,
    cast(cast(customer_id as decimal(18, 1)) as integer) as customer_id,
    country
from {{ ref('landed_lines') }}
