models:
  - name: progress_events
    description: One day's learning events, each once. Readers never see this table.
    data_tests:
      - dbt_gate.grain:
          arguments: {key: [event_id]}
      - dbt_gate.prohibited_fields:
          arguments: {fields: [email, name]}
      - dbt_gate.row_rules:
          name: progress_events_row_rules
          arguments:
            rules:
              - {reason: unknown event type, expression: "event_type in ('checkpoint', 'completed')"}
              - {reason: attempt below 1, expression: "attempt_number >= 1"}
      - dbt_gate.quarantine_cap:
          arguments: {max_rate: 0.02}
      - dbt_gate.fresh_commit:
          name: progress_events_fresh_commit
          arguments: {checkpoint: "source('raw', 'checkpoints')", column: committed_at, max_age_hours: 26}
    columns:
      - name: lesson_id
        data_tests:
          - dbt_gate.pinned_reference:
              name: progress_events_known_lesson
              arguments:
                to: source('raw', 'lessons')
                field: lesson_id
                pin_column: manifest_id
                pointer: source('raw', 'lesson_pointer')

  - name: completion
    description: Lessons completed, by day and course.
    config:
      meta:
        gate_publish: {mode: window, column: day}
    data_tests:
      - dbt_gate.grain:
          arguments: {key: [day, course_id]}
