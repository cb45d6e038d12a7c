"""`alerts`: what each destination has been told, only ever appended to."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from dbt_gate.dbt.location import Location
from dbt_gate.errors import GateError
from dbt_gate.facts.stored import FORMAT, refuse_newer
from dbt_gate.facts.window import moment
from dbt_gate.ledger.store import Store, layout

COLUMNS = layout("alert_id noted_at product destination kind delivery troubles", integer="alert_id", time="noted_at")


@dataclass(frozen=True)
class Note:
    noted_at: str
    #: None for an error that stopped all deciding.
    product: str | None
    destination: str
    kind: str | None
    #: "sent", "failed", or "none" where a trouble ended and that needed no alert.
    delivery: str
    troubles: list[str]


class Memory:
    """The worst errors keep us from the warehouse. Notes then wait in dbt's target folder, until a run can store them."""

    def __init__(self, location: Location, store: Store | None) -> None:
        self.store = store
        self.file: Path | None = None
        self.waiting: list[Note] = []
        with suppress(GateError, OSError, ValueError, TypeError):
            self.file = location.artifacts / f"dbt_gate_alerts.{re.sub(r'[^A-Za-z0-9_-]', '_', location.target or 'default')}.json"
            self.waiting = [Note(**note) for note in json.loads(self.file.read_bytes())]

    def told(self) -> dict[tuple[str | None, str], frozenset[str]]:
        """The keys of the troubles that each destination knows of, by product and destination."""
        known = {}
        if self.store and self.store.engine.exists(table := self.store.table("alerts")):
            newest = f"select max(alert_id) from {table} where delivery <> 'failed' group by product, destination"
            rows = self.store.engine.rows(f"select format, product, destination, troubles from {table} where alert_id in ({newest})")
            for stored, product, destination, troubles in rows:
                refuse_newer(stored, table.label)
                known[product, destination] = frozenset(json.loads(troubles))
        return known | {(note.product, note.destination): frozenset(note.troubles) for note in self.waiting if note.delivery != "failed"}

    def keep(self, notes: Sequence[Note]) -> None:
        notes = [*self.waiting, *notes]
        if notes and self.store:
            append(self.store, notes)
            if self.file and self.waiting:
                self.file.unlink(missing_ok=True)
        elif notes and self.file:
            self.file.parent.mkdir(parents=True, exist_ok=True)
            self.file.write_text(json.dumps([vars(note) for note in notes if note.delivery != "failed"]))


def append(store: Store, notes: Sequence[Note]) -> None:
    engine, table = store.engine, store.table("alerts")
    with store.locked():
        if not engine.exists(table):
            engine.create(table, COLUMNS)
            engine.comment_as_personal(table)
        ((last,),) = engine.rows(f"select coalesce(max(alert_id), 0) from {table}")
        numbered = enumerate(notes, int(last) + 1)
        engine.insert(table, [{"format": FORMAT, "alert_id": n, **vars(note), "noted_at": moment(note.noted_at)} for n, note in numbered])
