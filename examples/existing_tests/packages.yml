packages:
  - local: ../..
  - package: dbt-labs/dbt_utils
    version: [">=1.1.0", "<2.0.0"]
