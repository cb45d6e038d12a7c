"""A rollback, or its preview, as text."""

from dbt_gate.facts import Json
from dbt_gate.output.console import show_table
from dbt_gate.output.listings import show_done

_COUNTS = ("added", "changed", "removed")


def show_rollback(report: Json) -> None:
    rows = [
        (str(publish["run_id"]), publish["decided_at"], publish["window"] or "", table, *(f"{impact[name]:,}" for name in _COUNTS))
        for publish in report["taken_back"]
        for table, impact in publish["tables"].items()
    ]
    show_table(("run", "published", "window", "table", *(f"it {name}" for name in _COUNTS)), rows)
    show_done(report)
