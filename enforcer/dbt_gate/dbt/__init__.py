"""The dbt side: a run's artifacts, the project as it is now, and dbt itself."""
