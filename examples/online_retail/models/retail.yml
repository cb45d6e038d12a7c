models:
  - name: landed_lines
    description: One day's file, still as text. Rows that cannot be typed, or that make no sense as an invoice line, are set aside here.
    data_tests:
      - dbt_gate.fresh_commit:
          name: landed_lines_were_delivered
          arguments:
            checkpoint: source('raw', 'deliveries')
            column: loaded_at
            filter: "{{ dbt_gate.in_window('day') }}"
            max_age_hours: 26
      - dbt_gate.prohibited_fields:
          arguments: {fields: [email, phone, address]}
      # An item that is scanned twice gives two rows that are the same in every cell. Their numbers in the file tell them apart.
      - dbt_gate.grain:
          name: landed_lines_grain
          arguments: {key: [day, line_no]}
      # The rules apply in order and stop at the first breach, so each pattern guards the casts below it.
      - dbt_gate.row_rules:
          name: landed_lines_row_rules
          arguments:
            rules:
              - reason: invoice is not like 536365 or C536379
                expression: "{{ dbt_gate.matches('invoice_no', '^[A-Za-z]?[0-9]+$') }}"
              - reason: stock code is not like 85123A or POST
                expression: "{{ dbt_gate.matches('stock_code', '^([0-9]+[A-Za-z]*|[A-Za-z][A-Za-z0-9_ ]*)$') }}"
              - reason: quantity is not a whole number
                expression: "{{ dbt_gate.matches('quantity', '^[-+]?[0-9]{1,9}([.]0)?$') }}"
              - reason: price is not a number like 1.95
                expression: "{{ dbt_gate.matches('unit_price', '^[-+]?[0-9]{1,9}([.][0-9]{1,6})?$') }}"
              - reason: date is not like 2010-12-01 08:26:00
                expression: "{{ dbt_gate.matches('invoice_date', '^[0-9-]{10}[ T]([01][0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9])?$') }}"
              - reason: date is not the day of the file
                expression: "substr(invoice_date, 1, 10) = cast(day as varchar(10))"
              - reason: customer is not a whole number
                expression: "customer_id is null or {{ dbt_gate.matches('customer_id', '^[0-9]{1,9}([.]0)?$') }}"
              - reason: no price
                expression: "cast(unit_price as decimal(18, 6)) <> 0 or line_type = 'stock_correction'"
              - reason: negative price
                expression: "cast(unit_price as decimal(18, 6)) >= 0"
              - reason: price is not whole pence
                expression: "cast(unit_price as decimal(18, 6)) = round(cast(unit_price as decimal(18, 6)), 2)"
              # No file says `stock_correction`. The owner does, with `dbt-gate quarantine repair`, of a line that moved goods and no money.
              - reason: line type does not fit the line
                expression: >-
                  case line_type
                    when 'sale' then cast(quantity as decimal(18, 6)) > 0
                    when 'refund' then cast(quantity as decimal(18, 6)) < 0
                    when 'stock_correction' then cast(unit_price as decimal(18, 6)) = 0
                  end
      - dbt_gate.quarantine_cap:
          arguments: {max_rate: 0.02, day: day}

  - name: invoice_lines
    description: Sales, refunds and stock corrections. A refund has a negative quantity.
    config:
      meta:
        # A day on which the shop was closed publishes no rows. A missing file does not: it has no delivery, which holds the day.
        gate_publish: {mode: window, column: day, allow_empty: true}
    data_tests:
      - dbt_gate.grain:
          name: invoice_lines_grain
          arguments: {key: [day, line_no]}
      # The cap counts rows. This counts money, so that one large line in quarantine holds the day too.
      - dbt_gate.reconciles:
          name: invoice_lines_match_the_control_total
          arguments:
            amount: quantity * unit_price_pence
            ledger: source('raw', 'deliveries')
            ledger_amount: net_pence
            ledger_day: day
            tolerance: 100
      # These two compare the day with earlier published days. They warn the owner, and hold nothing.
      - dbt_gate.volume:
          name: invoice_lines_volume
          arguments: {calendar: "source('raw', 'closed_days')"}
      - dbt_gate.distribution:
          name: invoice_lines_distribution
          arguments: {columns: [line_type, unit_price_pence, customer_id]}
