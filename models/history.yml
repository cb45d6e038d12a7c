version: 2

models:
  - name: gate_runs
    description: One row for each decision of dbt-gate about a product, rollbacks included.
  - name: gate_findings
    description: One row for each test in each decision, passes included.
  - name: gate_product_days
    description: One row for each day of each product with a window, with when readers first had it, whether it was due, and whether it was on time.
  - name: gate_holds
    description: One row for each time that a product's day was held, with the hours from the first hold to the publish.
  - name: gate_quarantine_trend
    description: One row for each gated model in each hold or publish, with its four counts and its quarantine rate.
