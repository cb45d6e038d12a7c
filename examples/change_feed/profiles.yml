change_feed:
  target: duckdb
  outputs:
    duckdb:
      type: duckdb
      path: change_feed.duckdb
      schema: analytics
