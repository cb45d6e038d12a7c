# The same split without dbt_gate: three models, dbt's generic tests and two singular ones.
name: bench
profile: bench

models:
  bench:
    +materialized: table
