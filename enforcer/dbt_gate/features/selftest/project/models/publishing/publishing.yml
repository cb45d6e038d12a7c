models:
  - name: replace_rows
    config:
      meta: {gate_product: replace, gate_publish: {mode: replace}}
    data_tests:
      - dbt_gate.grain:
          arguments: {key: [id]}

  - name: window_rows
    config:
      meta: {gate_product: window, gate_publish: {mode: window, column: sold_on}}
    data_tests:
      - dbt_gate.grain:
          arguments: {key: [id]}

  - name: append_rows
    config:
      meta: {gate_product: append, gate_publish: {mode: append}}
    data_tests:
      - dbt_gate.grain:
          arguments: {key: [id]}

  - name: merge_rows
    config:
      meta: {gate_product: merge, gate_publish: {mode: merge}}
    data_tests:
      - dbt_gate.grain:
          arguments: {key: [id]}

  - name: hold_rows
    config:
      meta: {gate_product: hold, gate_publish: {mode: replace}}
    data_tests:
      - dbt_gate.grain:
          arguments: {key: [id]}

  - name: repair_rows
    config:
      meta: {gate_product: repair, gate_publish: {mode: replace}}
    data_tests:
      - dbt_gate.grain:
          arguments: {key: [id]}
      - dbt_gate.row_rules:
          arguments:
            rules:
              - {reason: no amount, expression: "amount > 0"}
      - dbt_gate.quarantine_cap:
          arguments: {max_rate: 1}
