"""What dbt_gate costs, and what it catches."""
