"""The ledger's rows are journalled before the pointer moves, so the next run can write them after a crash."""

from collections.abc import Mapping, Sequence
from datetime import date

from dbt_gate.facts import Json
from dbt_gate.facts.window import moment
from dbt_gate.ledger.store import LAYOUTS, Store
from dbt_gate.publish.versioned.catalog import Journal


class RowCollector(Store):
    """A ledger that only collects what is appended to it."""

    def __init__(self, store: Store) -> None:
        super().__init__(store.engine)
        self.rows: dict[str, list[Json]] = {}

    def append(self, name: str, rows: Sequence[Mapping[str, object]]) -> None:
        self.rows.setdefault(name, []).extend(map(dict, rows))


def is_in_ledger(store: Store, journal: Journal) -> bool:
    return not journal.ledger or has_rows(store, "runs", journal)


def write_to_ledger(store: Store, journal: Journal, in_part_already: bool) -> None:
    """`runs` comes last, so its row says that the rest is there."""
    for name, rows in journal.ledger.items():
        if rows and not (in_part_already and has_rows(store, name, journal)):
            store.append(name, [{column: typed(value, LAYOUTS[name][column]) for column, value in row.items()} for row in rows])


def has_rows(store: Store, name: str, journal: Journal) -> bool:
    return bool(store.select(name, "run_id", f"where run_id = {journal.run_id} limit 1"))


def typed(value: object, kind: str) -> object:
    """JSON has made text of days and times."""
    if not isinstance(value, str):
        return value
    return moment(value) if kind == "time" else date.fromisoformat(value) if kind == "date" else value
