"""A backfill's closing table."""

from collections import Counter
from collections.abc import Mapping
from datetime import date

from dbt_gate.facts.verdict import Verdict
from dbt_gate.output.console import say, show_table

COUNTS = ("input", "accepted", "quarantined", "duplicate")


def show_days(days: Mapping[date, Verdict | None]) -> None:
    """A day without a verdict was published before the backfill resumed."""
    rows = [[str(day), *cells_of(verdict)] for day, verdict in days.items()]
    show_table(["day", "decision", *COUNTS, ""], rows)
    say(", ".join(f"{count} {name}" for name, count in Counter(row[1] for row in rows).items()) + ".")
    if step := next((verdict.next_step for verdict in days.values() if verdict and verdict.next_step), None):
        say(f"Once a day that is not published is mended: {step}")


def cells_of(verdict: Verdict | None) -> list[str]:
    """The decision, the counts of the model that read the most rows, and what went wrong."""
    if verdict is None:
        return ["publish", *[""] * len(COUNTS), "Done before."]
    counts = max(verdict.counts.values(), key=lambda each: each["input"], default=None)
    failed = [finding.summary for finding in verdict.findings if finding.outcome in ("fail", "error")]
    warned = [f"Warning: {finding.check}." for finding in verdict.findings if finding.outcome == "warn"]
    figures = [f"{counts[name]:,}" if counts else "" for name in COUNTS]
    return [verdict.decision.name, *figures, " ".join(failed or verdict.problems or warned)]
