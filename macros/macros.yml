# The tests take their arguments as keywords, so that a misspelt one holds its own product and does not stop the project from
# parsing. dbt would warn about `arguments:` entries that are not in a signature, so the descriptions name them.
macros:
  - name: test_grain
    description: >
      One row per `key`. Two different payloads under one key fail. On a gated model, identical retries collapse to one row,
      and columns in `ignore` may differ between them. A row with a NULL in its key is quarantined.
  - name: test_row_rules
    description: >
      Each of `rules`, a list of `reason` and `expression`, is true for every row. NULL is a breach. Quarantines by default.
  - name: test_pinned_reference
    description: >
      The value is in `field` of `to`, in one version of it: where `pin_column` equals `pin`, or the value in the one-row
      relation `pointer`, or `as_of` a time in a snapshot. `columns` and `fields` give a composite key, and `allow_null` lets
      NULL pass. Quarantines by default.
  - name: test_quarantine_cap
    description: >
      At most `max_rate` (0.02) of the input, and `max_rows`, is quarantined, on each `day` and in each group of `by`. Warns
      above `warn_rate`. With `when`, it caps the rows for which that is true instead.
  - name: test_refund_lines
    description: >
      Each row is a sale or a refund, with a whole quantity of at least 1, a whole price of at least 0 and one of `currencies`.
      `line_type`, `quantity`, `unit_price` and `currency` name the columns. With `sale_key`, each refund has its sale and
      does not exceed it. Quarantines by default; a negative quantity fails.
  - name: test_prohibited_fields
    description: >
      No column or JSON key is named like one of `fields` or a payment field, and no text holds a card number or a processor
      token. `allow` exempts columns and JSON paths. It always fails, and nothing of the batch is then stored.
  - name: test_fresh_commit
    description: >
      The newest time in `column` of `checkpoint` (default: the model), among the rows of `filter`, is at most
      `max_age_hours` old, and not in the future.
  - name: test_reconciles
    description: >
      The sum of `amount` (default: sales minus refunds) is within `tolerance` of `expected`, or of `ledger_amount` in
      `ledger`, for each group of `by`. `ledger_day` limits the ledger to the window, and `ledger_filter` further. Warns when
      small differences keep one sign for too many nights.
  - name: test_volume
    description: >
      A day's rows, and those of each group of `by`, are close to a forecast from earlier published nights, or between
      `min_ratio` and `max_ratio` of that weekday's median over `weeks`. Days in `calendar` are left out. Warns by default.
  - name: test_distribution
    description: >
      The NULL share, commonest values, median and range of `columns` are like those of earlier published nights, on the
      weekdays that are alike. Warns by default.
  - name: test_complete
    description: >
      Every `key` of `upstream` in the window is in this model, or in a quarantine on the way. Catches the inner join that
      drops rows.
  - name: test_change_log
    description: >
      For CDC feeds: every change has its `key`, its `position` rises for each key, also against what is published, and its
      `operation` is known. A snapshot read needs no position, and no placeholder overwrites a current value.

  - name: materialization_gated_default
    description: >
      Builds a table of the rows that pass the model's row rules, and sets the others aside in `<model>__quarantine`.
      With `gate_publish` in its meta, `dbt-gate enforce` publishes it.

  - name: rule
    description: One of the package's tests as a singular test, for a model of another package. Its other arguments are the test's.
    arguments:
      - {name: relation, type: relation, description: "The model, as `ref()`."}
      - {name: name, type: string, description: "The test, such as `grain`."}
  - name: in_window
    description: A SQL filter for the run's window, `gate_start <= t < gate_end`. A timestamp without a zone is UTC.
    arguments:
      - {name: column, type: string, description: "SQL for a date, timestamp or timestamptz."}
  - name: pin
    description: The version that a gated model's `pinned_reference` was judged against, as a SQL literal.
    arguments:
      - {name: relation, type: relation, description: "The gated model, as `ref()`."}
      - {name: column, type: string, description: The column that the reference is on.}
  - name: materialize
    description: Builds a flagged model, and hands any other back to dbt. The project's `table`, `incremental` and `view` call it.
    arguments:
      - {name: kind, type: string, description: "`table`, `incremental` or `view`."}
  - name: route
    description: For a project's own `ref`. It gives a published model's next version to tests, and to models on the way to a published table.
    arguments:
      - {name: relation, type: relation, description: "What `builtins.ref` gave."}
  - name: is_incremental
    description: For a project's own `is_incremental`. On a flagged model it goes by the published table.
  - name: fixture_columns
    description: For a project's own `get_columns_for_unit_tests`. A published model's fixture gets the columns of its next version.
    arguments:
      - {name: relation, type: relation, description: The input of a unit test.}
  - name: batch
    description: A subquery of a gated model's accepted rows of tonight, without its history.
    arguments:
      - {name: relation, type: relation, description: "A gated model, as `ref()`."}
  - name: published
    description: A subquery of what readers have now. It has no rows before the first publish.
    arguments:
      - {name: relation, type: relation, description: "A gated, published model, as `ref()`."}
  - name: as_published
    description: A subquery of what readers would have after this publish.
    arguments:
      - {name: relation, type: relation, description: "A gated, published model, as `ref()`."}
  - name: watermark
    description: The highest value that this model has published, so it does not move on a held night.
    arguments:
      - {name: column, type: string, description: A column of the model.}
      - {name: default, type: string, description: SQL for the value before anything is published.}
  - name: matches
    description: SQL that is true where a regular expression occurs in a text, on any supported engine.
    arguments:
      - {name: sql, type: string, description: SQL for the text.}
      - {name: pattern, type: string, description: The regular expression.}
