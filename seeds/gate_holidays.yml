version: 2

seeds:
  - name: gate_holidays
    description: Public holidays from 2024 to 2040, for the `calendar` of the volume and distribution tests.
    config:
      column_types: {day: date}
    columns:
      - name: day
        description: A holiday, or the weekday that is taken off in its place.
      - name: country
        description: US (federal), GB (England and Wales) or DE (nationwide).
      - name: name
