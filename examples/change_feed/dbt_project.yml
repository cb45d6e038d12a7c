name: change_feed
profile: change_feed

flags:
  send_anonymous_usage_stats: false

models:
  change_feed:
    +materialized: gated
    +meta: {gate_product: accounts, gate_owner: billing-data}
