sources:
  - name: raw
    description: Made-up data for Monday 2026-03-02 and Tuesday 2026-03-03. `dbt run-operation load_raw` makes it.
    schema: "{{ target.schema }}_raw"
    tables:
      - name: events
        description: What learners did. The sender retries, so an event can arrive twice.
      - name: checkpoints
        description: When the loader committed each day's events.
      - name: lessons
        description: Every version of the lesson catalog, by manifest_id.
      - name: lesson_pointer
        description: One row, which names the version of the catalog that is in force.
      - name: order_lines
        description: Sales and refunds.
      - name: courses
        description: Every version of the course catalog, by manifest_id.
      - name: ledger
        description: The payment provider's net total for each day and currency.
