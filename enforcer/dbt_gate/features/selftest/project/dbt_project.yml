# `dbt-gate selftest` copies this project aside and builds it on two nights. Its rows are made up, in the models themselves.
# Each gated model is a product by itself, and ../cases.py says what it must give.
name: dbt_gate_selftest

models:
  dbt_gate_selftest:
    +materialized: gated
    +meta: {gate_owner: selftest}
    given:
      +materialized: table
