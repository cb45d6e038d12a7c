name: online_retail
profile: online_retail

flags:
  send_anonymous_usage_stats: false

models:
  online_retail:
    +materialized: gated
    +meta: {gate_product: retail, gate_owner: sales-data}
