name: dbt_gate
version: "0.1.0"
config-version: 2
require-dbt-version: [">=1.10.8", "<2.0.0"]

# dbt would make a test in every user's project of any .sql file under tests/.
test-paths: [no_dbt_tests]
