"""One HTML file for readers and owners. It loads nothing, runs nothing, and holds names and counts only."""

from pathlib import Path

from dbt_gate.errors import GateError
from dbt_gate.facts import Json
from dbt_gate.features.audit.history import DAYS
from dbt_gate.features.report.contents import contents
from dbt_gate.features.report.page import page
from dbt_gate.session import Session


def write_report(session: Session, path: Path, days: int = DAYS) -> Json:
    """Write the page, and give what is on it. "Today" is by the session's clock."""
    report = contents(session, days)
    html = page(report)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(html, encoding="utf-8")
    except OSError as error:
        raise GateError(f"The report cannot be written to {path}: {error.strerror}. Give another --output.") from None
    return {"path": str(path.resolve())} | report
