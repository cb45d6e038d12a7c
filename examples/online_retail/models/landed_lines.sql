-- No casts here: one bad value would stop the build and print itself in the log. The rules check the text first.
select
    day,
    line_no,
    invoice_no,
    case when upper(invoice_no) like 'C%' then 'refund' else 'sale' end as line_type,
    stock_code,
    description,
    quantity,
    unit_price,
    invoice_date,
    customer_id,
    country
from {{ source('raw', 'lines') }}
where {{ dbt_gate.in_window('day') }}
