"""What an alert says. Some services take only 400 characters, so what matters most comes first."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import date

from dbt_gate.facts.graph import Graph
from dbt_gate.facts.product import Product
from dbt_gate.features.alerts.troubles import BUILD, FAILED, RECOVERY, ROLLBACK, WARNING, WARNING_ENDED, Topic, Trouble
from dbt_gate.features.reach import Reader

_MOST_LISTED = 8
_WORDS = {
    "hold": "HOLD",
    "undecided": "UNDECIDED",
    ROLLBACK: "ROLLED BACK",
    FAILED: "FAILED",
    WARNING: "WARNING",
    WARNING_ENDED: "WARNING ENDED",
    RECOVERY: "RECOVERED",
}


@dataclass(frozen=True)
class Alert:
    kind: str
    subject: str
    lines: Sequence[str]
    #: What a pager knows it by. It is the same from a trouble's first alert to its recovery.
    incident: tuple[str, ...]

    @property
    def word(self) -> str:
        return _WORDS[self.kind]


@dataclass(frozen=True)
class Situation:
    """What an alert says of a product, beside its troubles."""

    headline: str
    #: What was allowed, by whom and why, and whether the clock was moved.
    notes: Sequence[str] = ()
    #: The days that readers still lack, oldest first.
    lacking: Collection[date] = ()
    touches: Sequence[Reader] = ()
    rebuild: str | None = None


def about_product(kind: str, topic: Topic, product: Product, situation: Situation, troubles: Sequence[Trouble]) -> Alert:
    graph = product.graph
    lines = [
        situation.headline,
        _lacking(list(situation.lacking)),
        *_whose(troubles, product.owner, product.runbook),
        *situation.notes,
        *_what(troubles),
        f"Then rebuild: {situation.rebuild}" if situation.rebuild else "",
        _touches(situation.touches),
    ]
    incident = (graph.project_name, graph.target, product.name, topic.name)
    return Alert(kind, f"{product.name} ({graph.target})", list(filter(None, lines)), incident)


def about_failures(kind: str, graph: Graph, troubles: Sequence[Trouble]) -> Alert:
    lines = ["Models outside the verdicts are not up to date.", *_whose(troubles, None, None), *_what(troubles)]
    lines = list(filter(None, lines)) if troubles else ["What had failed has been built."]
    return Alert(kind, f"dbt build ({graph.target})", lines, (graph.project_name, graph.target, BUILD.name))


def about_error(kind: str, job: tuple[str, str], error: str | None) -> Alert:
    stopped = ["The run stopped before every product was decided. Readers keep the last published version.", error or ""]
    return Alert(kind, "dbt-gate", stopped if error else ["Products are being decided again."], (*job, "error"))


def _lacking(days: Sequence[date]) -> str:
    earlier = f"{len(days) - _MOST_LISTED:,} earlier days, " if len(days) > _MOST_LISTED else ""
    return f"Still not published: {earlier}{_listed(map(str, days[-_MOST_LISTED:]))}." if days else ""


def _whose(troubles: Sequence[Trouble], owner: str | None, runbook: str | None) -> list[str]:
    owners = _listed([*(each.owner for each in troubles), owner]) or "nobody (set gate_owner)"
    runbooks = _listed([*(each.runbook for each in troubles), runbook])
    return [f"Owner: {owners}", f"Runbook: {runbooks}" if runbooks else ""]


def _what(troubles: Sequence[Trouble]) -> list[str]:
    shown, rest = troubles[:_MOST_LISTED], troubles[_MOST_LISTED:]
    causes = [f"{'Warning: ' if each.kind == WARNING else ''}{each.text}" for each in shown]
    return [*causes, f"And {len(rest)} more." if rest else "", *dict.fromkeys(each.next_step or "" for each in shown)]


def _touches(readers: Sequence[Reader]) -> str:
    named = [f"the {each.kind} {each.name}" + (f" ({each.owner})" if each.owner else "") for each in readers[:_MOST_LISTED]]
    more = f", and {len(readers) - _MOST_LISTED} more" if len(readers) > _MOST_LISTED else ""
    return f"It is read by {', '.join(named)}{more}." if readers else ""


def _listed(names: Iterable[str | None]) -> str:
    return ", ".join(dict.fromkeys(filter(None, names)))
