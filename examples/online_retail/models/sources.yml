sources:
  - name: raw
    description: What load.py writes.
    schema: retail_raw
    tables:
      - name: lines
        description: The rows of every file as text, with the day in the file's name and each row's number in the file.
      - name: deliveries
        description: A row for each day that was loaded, with its control total. A day on which the shop was closed has one too.
      - name: closed_days
        description: The days that were loaded without a file, because the shop was closed.
