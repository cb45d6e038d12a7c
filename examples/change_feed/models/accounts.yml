models:
  - name: account_changes
    description: Every change, as the connector wrote it.
    config:
      meta:
        gate_publish: {mode: append, allow_empty: true}
    data_tests:
      - dbt_gate.grain:
          arguments: {key: [account_id, change_id], ignore: [stream_offset]}
      - dbt_gate.change_log:
          arguments: {key: [account_id], position: lsn, operation: op, order_by: stream_offset}

  - name: accounts
    description: Each account as it is now.
    config:
      meta:
        gate_publish: {mode: merge, delete_when: "op = 'd'", allow_empty: true}
    data_tests:
      - dbt_gate.grain:
          arguments: {key: [account_id]}
      - dbt_gate.change_log:
          arguments: {key: [account_id], position: lsn, operation: op}
