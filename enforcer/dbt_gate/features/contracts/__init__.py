"""`contract import` and `export`: the Open Data Contract Standard, version 3."""

#: The `engine` of a custom quality rule that holds one dbt test as it is written in YAML.
ENGINE = "dbt_gate"
#: The custom property of a table that holds its `gate_publish`.
PUBLISH = "dbtGatePublish"
#: The support channel whose URL is the `gate_runbook`.
RUNBOOK = "runbook"


class NotImported(Exception):
    """Says why a part of a contract cannot become a test."""
