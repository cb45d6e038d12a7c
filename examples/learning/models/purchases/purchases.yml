models:
  - name: purchase_lines
    description: Sale and refund lines. A refund is a line of its own, so a published line never changes.
    config:
      meta:
        gate_publish: {mode: window, column: day}
    data_tests:
      - dbt_gate.grain:
          arguments: {key: [order_id, line_id]}
      - dbt_gate.prohibited_fields:
          arguments: {fields: [email]}
      - dbt_gate.refund_lines:
          arguments: {currencies: [USD, EUR, INR]}
      - dbt_gate.quarantine_cap:
          arguments: {max_rate: 0.02}
      - dbt_gate.reconciles:
          name: purchase_lines_match_the_ledger
          arguments: {ledger: "source('raw', 'ledger')", ledger_amount: net_cents, ledger_day: day, by: [currency]}
    columns:
      - name: course_id
        data_tests:
          - dbt_gate.pinned_reference:
              name: purchase_lines_known_course
              arguments: {to: "source('raw', 'courses')", field: course_id, pin_column: manifest_id, pin: catalog-2026-03}
