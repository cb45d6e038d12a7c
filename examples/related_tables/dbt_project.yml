name: related_tables
profile: related_tables

flags:
  send_anonymous_usage_stats: false

models:
  related_tables:
    +materialized: gated
    +meta: {gate_product: shop, gate_owner: shop-data}
