models:
  - name: accepted
    columns:
      - name: event_id
        data_tests: [unique, not_null]
      - name: event_type
        data_tests:
          - accepted_values:
              arguments: {values: [checkpoint, completed]}
      - name: lesson_id
        data_tests:
          - relationships:
              arguments: {to: ref('current_lessons'), field: lesson_id}
