related_tables:
  target: duckdb
  outputs:
    duckdb:
      type: duckdb
      path: related_tables.duckdb
      schema: analytics
