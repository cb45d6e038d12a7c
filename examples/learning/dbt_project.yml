name: learning
profile: learning

flags:
  send_anonymous_usage_stats: false

vars:
  # The example's clock stands still on Wednesday morning, so that its data stays fresh. A real project leaves this out.
  gate_now: "2026-03-04T05:00:00Z"

models:
  learning:
    +materialized: gated
    progress:
      +meta: {gate_product: progress, gate_owner: learning-data}
    purchases:
      +meta: {gate_product: purchases, gate_owner: finance-data}
