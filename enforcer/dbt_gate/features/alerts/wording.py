"""What an alert says. Some services take only 1,000 characters, so what matters most comes first."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date

from dbt_gate.facts.verdict import Verdict
from dbt_gate.features.alerts.troubles import WARNING, Trouble

MOST_LISTED = 8
WORDS = {"hold": "HOLD", "undecided": "UNDECIDED", WARNING: "WARNING", "recovery": "RECOVERED"}


@dataclass(frozen=True)
class Alert:
    kind: str
    #: The same for every alert about one product.
    subject: str
    lines: Sequence[str]

    @property
    def word(self) -> str:
        return WORDS[self.kind]


def about_verdict(kind: str, verdict: Verdict, troubles: Sequence[Trouble], held_days: Sequence[date], target: str) -> Alert:
    owners = listed([*(each.owner for each in troubles), verdict.owner]) or "nobody (set gate_owner)"
    runbooks = listed([*(each.runbook for each in troubles), verdict.runbook])
    earlier = f"{len(held_days) - MOST_LISTED} earlier days, " if len(held_days) > MOST_LISTED else ""
    lines = [
        verdict.headline,
        held_days and f"Still not published: {earlier}{listed(map(str, held_days[-MOST_LISTED:]))}.",
        f"Owner: {owners}",
        runbooks and f"Runbook: {runbooks}",
        *(f"{'Warning: ' if each.kind == WARNING else ''}{each.text}" for each in troubles[:MOST_LISTED]),
        len(troubles) > MOST_LISTED and f"And {len(troubles) - MOST_LISTED} more.",
        *dict.fromkeys(each.next_step for each in troubles[:MOST_LISTED]),
        verdict.next_step and f"Then rebuild: {verdict.next_step}",
    ]
    return Alert(kind, f"{verdict.product} ({target})", [line for line in lines if isinstance(line, str) and line])


def about_error(kind: str, error: str | None) -> Alert:
    stopped = ["The run stopped before every product was decided. Readers keep the last published version.", error or ""]
    return Alert(kind, "dbt-gate", stopped if error else ["Products are being decided again."])


def listed(names: Iterable[str | None]) -> str:
    return ", ".join(dict.fromkeys(filter(None, names)))
