# The lines marked "new" and macros/dbt_gate.sql are all that the gate needs. The tests are as they were.
models:
  - name: readings
    config:
      materialized: gated                                  # new
      meta:                                                # new
        gate_product: weather                              # new
        gate_owner: field-team                             # new
        gate_publish: true                                 # new
    data_tests:
      - dbt_gate.quarantine_cap:                           # new
          arguments: {max_rate: 0.2}                       # new
      - dbt_utils.unique_combination_of_columns:
          arguments: {combination_of_columns: [station, hour]}
    columns:
      - name: humidity
        data_tests:
          - not_null:
              config: {meta: {gate_on_fail: quarantine}}   # new
          - dbt_utils.accepted_range:
              arguments: {min_value: 0, max_value: 100}
              config: {meta: {gate_on_fail: quarantine}}   # new
      - name: source
        data_tests:
          - accepted_values:
              arguments: {values: [sensor, manual]}
