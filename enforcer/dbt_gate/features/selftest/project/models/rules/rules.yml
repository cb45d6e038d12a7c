# Each rule passes on the first night, and has a fault to catch on the second.
models:
  - name: grain
    config:
      meta: {gate_product: grain}
    data_tests:
      - dbt_gate.grain:
          arguments: {key: [id]}

  - name: row_rules
    config:
      meta: {gate_product: row_rules}
    data_tests:
      - dbt_gate.row_rules:
          arguments:
            rules:
              - {reason: no amount, expression: "amount > 0"}
              - {reason: bad code, expression: "{{ dbt_gate.matches('code', '^[A-Z][.][0-9]$') }}"}
      - dbt_gate.quarantine_cap:
          arguments: {max_rate: 1}

  - name: pinned_reference
    config:
      meta: {gate_product: pinned_reference}
    data_tests:
      - dbt_gate.pinned_reference:
          arguments:
            columns: [lesson_id]
            to: ref('lessons')
            fields: [lesson_id]
            pin_column: edition
            pointer: ref('lesson_pointer')
      - dbt_gate.quarantine_cap:
          arguments: {max_rate: 1}

  - name: refund_lines
    config:
      meta: {gate_product: refund_lines, gate_publish: {mode: append}}
    data_tests:
      - dbt_gate.grain:
          arguments: {key: [id]}
      - dbt_gate.refund_lines:
          arguments: {currencies: [EUR], sale_key: [order_id]}
      - dbt_gate.quarantine_cap:
          arguments: {max_rate: 1}

  - name: change_log
    config:
      meta: {gate_product: change_log, gate_publish: {mode: append}}
    data_tests:
      - dbt_gate.grain:
          arguments: {key: [id, lsn]}
      - dbt_gate.change_log:
          arguments: {key: [id], position: lsn, operation: op}

  - name: prohibited_fields
    config:
      meta: {gate_product: prohibited_fields}
    data_tests:
      - dbt_gate.prohibited_fields:
          arguments: {fields: [email]}

  - name: quarantine_cap
    config:
      meta: {gate_product: quarantine_cap}
    data_tests:
      - dbt_gate.row_rules:
          arguments:
            rules:
              - {reason: no amount, expression: "amount > 0"}
      - dbt_gate.quarantine_cap:
          arguments: {max_rate: 0.25}

  - name: fresh_commit
    config:
      meta: {gate_product: fresh_commit}
    data_tests:
      - dbt_gate.fresh_commit:
          arguments: {column: committed_at, max_age_hours: 48}

  - name: reconciles
    config:
      meta: {gate_product: reconciles}
    data_tests:
      - dbt_gate.reconciles:
          arguments:
            amount: amount
            ledger: ref('orders')
            ledger_amount: amount

  - name: complete
    config:
      meta: {gate_product: complete}
    data_tests:
      - dbt_gate.complete:
          arguments:
            upstream: ref('orders')
            key: [id]

  - name: volume
    config:
      meta: {gate_product: volume, gate_publish: {mode: window, column: seen_on}}
    data_tests:
      - dbt_gate.volume

  - name: distribution
    config:
      meta: {gate_product: distribution, gate_publish: {mode: window, column: seen_on}}
    data_tests:
      - dbt_gate.distribution:
          arguments: {columns: [id, channel]}
