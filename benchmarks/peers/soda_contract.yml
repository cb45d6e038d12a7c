dataset: bench/postgres/raw/events
columns:
  - name: event_id
    checks:
      - missing:
      - duplicate:
  - name: event_type
    checks:
      - invalid:
          valid_values: [checkpoint, completed]
  - name: attempt_number
    checks:
      - invalid:
          valid_min: 1
  - name: lesson_id
    checks:
      - invalid:
          valid_reference_data:
            dataset: bench/postgres/raw/current_lessons
            column: lesson_id
