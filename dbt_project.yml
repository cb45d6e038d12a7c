name: dbt_gate
version: "0.2.0"
config-version: 2
require-dbt-version: [">=1.10.8", "<3.0.0"]

# dbt would make a test in every user's project of any .sql file under tests/.
test-paths: [no_dbt_tests]

# Off until a project enables them: see docs/history-views.md and docs/tests/volume.md.
models:
  dbt_gate:
    +enabled: false
    +materialized: view
seeds:
  dbt_gate:
    +enabled: false
