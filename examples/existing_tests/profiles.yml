existing_tests:
  target: duckdb
  outputs:
    duckdb:
      type: duckdb
      path: existing_tests.duckdb
      schema: analytics
