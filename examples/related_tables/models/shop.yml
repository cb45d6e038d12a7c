models:
  # `orders` is built from `items`, so its rules are here, where `items` can wait for them.
  - name: stg_orders
    data_tests:
      - dbt_gate.grain:
          arguments: {key: [order_id]}
      - dbt_gate.row_rules:
          arguments:
            rules:
              - {reason: unknown currency, expression: "currency in ('EUR', 'USD')"}
      - dbt_gate.quarantine_cap:
          arguments: {max_rate: 0.4}
    columns:
      - name: order_id
        data_tests: [unique]

  - name: items
    config:
      meta: {gate_publish: true}
    data_tests:
      - dbt_gate.quarantine_cap:
          arguments: {max_rate: 0.4}
    columns:
      - name: order_id
        data_tests:
          - relationships:
              arguments: {to: "ref('stg_orders')", field: order_id}
              config: {meta: {gate_on_fail: quarantine}}

  - name: orders
    config:
      meta: {gate_publish: true}
