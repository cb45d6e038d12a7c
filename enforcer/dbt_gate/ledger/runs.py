"""`runs` and `findings`: every decision, only ever appended to."""

import getpass
import json
import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date, datetime

from dbt_gate.facts import Json
from dbt_gate.facts.stored import refuse_newer
from dbt_gate.facts.verdict import Finding
from dbt_gate.facts.window import Window, moment
from dbt_gate.ledger.store import Store

JSON_COLUMNS = ("counts", "rules", "details")


def actor() -> str:
    """Who is doing this, for the trail. A container's user may have no name."""
    try:
        return os.environ.get("DBT_GATE_ACTOR") or os.environ.get("GITHUB_ACTOR") or getpass.getuser()
    except (KeyError, OSError):
        return "unknown"


@dataclass(frozen=True)
class Entry:
    """One row of `runs`."""

    run_id: int
    invocation_id: str | None
    product: str
    decision: str
    decided_at: datetime
    window_start: date | None
    window_end: date | None
    message: str
    #: Names the builds that were judged. A rollback has that of the publish that it takes back.
    publish_id: str | None = None
    allowed: str | None = None
    reason: str | None = None
    actor: str = field(default_factory=actor)
    #: The four counts, by model.
    counts: Json = field(default_factory=dict)
    #: By slot: the model, check, fingerprint, outcome, arguments and limits of each rule in force.
    rules: Json = field(default_factory=dict)
    details: Json = field(default_factory=dict)

    @property
    def window(self) -> Window | None:
        return Window(self.window_start, self.window_end) if self.window_start and self.window_end else None

    @property
    def now(self) -> datetime:
        """By the run's own clock, which `gate_now` sets."""
        return moment(self.details.get("now") or self.decided_at)

    @property
    def notes(self) -> list[str]:
        """Who allowed what or moved the clock, and why."""
        clock = [clock_note(moment(moved_to))] if (moved_to := self.details.get("moved_clock")) else []
        if self.allowed:
            return [f"Allowed by {self.actor}: {self.allowed}. Reason: {self.reason}", *clock]
        return [f"By {self.actor}. Reason: {self.reason}", *clock] if self.reason else clock


def clock_note(moved_to: datetime) -> str:
    return f"It was judged at {moved_to:%Y-%m-%d %H:%M} UTC by gate_now, and not by the real clock."


def next_run_id(store: Store) -> int:
    """Safe under the ledger's lock. Clocks differ between machines, so this is the ledger's order."""
    newest = store.select("runs", "run_id, format", "order by run_id desc limit 1")
    for _, stored in newest:
        refuse_newer(stored, store.table("runs").label)
    return int(newest[0][0]) + 1 if newest else 1


def record(store: Store, entry: Entry, findings: Sequence[Finding] = (), earlier: Sequence[Entry] = ()) -> None:
    store.append("findings", [finding_row(entry, finding) for finding in findings])
    store.append("runs", [vars(each) for each in (*earlier, entry)])


def finding_row(entry: Entry, finding: Finding) -> Json:
    same = ("test", "slot", "model", "outcome", "failures", "denominator", "observed", "pin", "owner", "message", "measures")
    run = {"run_id": entry.run_id, "invocation_id": entry.invocation_id, "product": entry.product}
    return run | {"check_name": finding.check} | {name: getattr(finding, name) for name in same}


def entries(store: Store, product: str, where: str = "1 = 1", limit: int | None = None) -> list[Entry]:
    """A product's entries, newest first."""
    names = list(Entry.__dataclass_fields__)
    rest = f"where product = {store.engine.literal(product)} and {where} order by run_id desc{f' limit {limit}' if limit else ''}"
    found = []
    for row in store.select("runs", ", ".join(names), rest):
        values = dict(zip(names, row, strict=True))
        values |= {name: json.loads(values[name]) for name in JSON_COLUMNS}
        found.append(Entry(**values | {"run_id": int(values["run_id"]), "decided_at": moment(values["decided_at"])}))
    return found


def newest(store: Store, product: str, decision: str, where: str = "1 = 1") -> Entry | None:
    return next(iter(entries(store, product, f"decision = '{decision}' and {where}", limit=1)), None)


def is_held(store: Store, product: str) -> bool:
    """Whether the last verdict on a product that said anything new was a hold."""
    return any(last.decision == "hold" for last in entries(store, product, "decision in ('publish', 'hold', 'rollback')", limit=1))


def publish_of(store: Store, product: str, publish_id: str) -> Entry | None:
    # No `limit`, which would tempt the planner to walk the whole ledger in order instead of using the index.
    return next(iter(entries(store, product, f"decision = 'publish' and publish_id = '{publish_id}'")), None)


def standing_publishes(store: Store, product: str, where: str = "1 = 1") -> list[Entry]:
    """Publishes that were not rolled back, newest first."""
    return entries(store, product, f"{_stands(store)} and {where}")


def newest_standing(store: Store, product: str, where: str = "1 = 1") -> Entry | None:
    return next(iter(entries(store, product, f"{_stands(store)} and {where}", limit=1)), None)


def standing_windows(store: Store, product: str) -> list[Window]:
    where = f"where product = {store.engine.literal(product)} and window_start is not null and {_stands(store)}"
    return [Window(start, end) for start, end in store.select("runs", "distinct window_start, window_end", where)]


def rolled_back_among(store: Store, where: str) -> set[int]:
    """The `run_id` of each publish that was rolled back."""
    rows = store.select("runs", "run_id", f"where {where} and decision = 'publish' and {_was_rolled_back(store)}")
    return {int(run_id) for (run_id,) in rows}


def _stands(store: Store) -> str:
    return f"decision = 'publish' and not {_was_rolled_back(store)}"


def _was_rolled_back(store: Store) -> str:
    """SQL on a row of `runs`. The package has the rule, since its tests and views need it too."""
    table = store.table("runs")
    return str(store.engine.dialect.call("was_rolled_back", table.sql, table.name))
