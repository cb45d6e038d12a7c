"""What readers have of a product. `gate_status` commits with the tables, so it is the answer, and all else reads it from here."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import date, datetime

from dbt_gate.decide.headline import Served
from dbt_gate.facts.product import Model, Product, Publish
from dbt_gate.facts.publication import Publication
from dbt_gate.facts.tables import ExistingRelation
from dbt_gate.facts.window import Window, moment
from dbt_gate.ledger import runs
from dbt_gate.ledger.publications import current_publications
from dbt_gate.ledger.status import StatusRow, days_of, read_status
from dbt_gate.ledger.store import Store


@dataclass(frozen=True)
class TableNow:
    """One of a product's published tables, as a reader would find it."""

    label: str
    mode: str
    #: When a publish or an adoption last changed its rows.
    since: datetime | None = None
    #: It has rows that readers rely on. Before the first publish, they are those that dbt built.
    has_history: bool = False
    #: It was published, and someone has dropped it.
    dropped: bool = False


@dataclass(frozen=True)
class Readers:
    tables: tuple[TableNow, ...]
    #: By day, or under None for a product without a window.
    rows: Mapping[date | None, StatusRow]

    @property
    def has_history(self) -> bool:
        return any(table.has_history for table in self.tables)

    @property
    def published(self) -> dict[date | None, datetime]:
        return {day: row.published_at for day, row in self.rows.items() if row.published_at}

    @property
    def newest_day(self) -> date | None:
        return max(filter(None, self.published), default=None)

    def held_days(self, but: Window | None) -> list[date]:
        """The days that were held or undecided, and never published. There are none if every table is replaced whole."""
        if all(table.mode == "replace" for table in self.tables):
            return []
        held = [day for day, row in self.rows.items() if day and not row.published_at and row.last_decision in ("hold", "undecided")]
        return [day for day in held if day not in days_of(but)]

    def served(self, window: Window | None) -> Served | None:
        """None for a product with no table to publish."""
        if not self.tables:
            return None
        published = self.published
        return Served({day: published[day] for day in days_of(window) if day in published}, self.newest_day, self.has_history)


def read_readers(store: Store, product: Product) -> Readers:
    if not product.published:
        return Readers((), _rows_from_ledger(store, product.name))

    publications = current_publications(store, [model.id for model, _ in product.published])
    versions = store.engine.literals({publication.version for publication in publications.values()})
    changed_at = {int(run_id): moment(at) for run_id, at in store.select("runs", "run_id, decided_at", f"where run_id in ({versions})")}
    existing = store.engine.dialect.relations_at(publish.table for _, publish in product.published)
    tables = tuple(
        _table_now(store, model, publish, existing[publish.table], publications.get(model.id), changed_at)
        for model, publish in product.published
    )
    rows = read_status(store.engine, product)
    # `gate_status` learns of a dropped table only with the next publish.
    if any(table.dropped for table in tables):
        rows = {day: replace(row, published_at=None) for day, row in rows.items()}
    return Readers(tables, rows)


def _table_now(
    store: Store, model: Model, publish: Publish, existing: ExistingRelation, last: Publication | None, changed_at: Mapping[int, datetime]
) -> TableNow:
    dialect, table = store.engine.dialect, publish.table
    is_absent = not existing.kind or existing.seal == dialect.call("placeholder_seal")
    since = changed_at.get(last.version) if last else None
    if since and last:
        # Under another name, it waits for `adopt`.
        dropped = is_absent and last.relation == table.sql
        return TableNow(table.label, publish.mode, None if dropped else since, has_history=not dropped, dropped=dropped)
    if is_absent or existing.kind == "view":
        return TableNow(table.label, publish.mode, has_history=not is_absent)
    return TableNow(table.label, publish.mode, has_history=store.engine.has_rows(table) and not dialect.is_old_candidate(model))


def _rows_from_ledger(store: Store, product: str) -> dict[date | None, StatusRow]:
    """For a product that has no table, or whose tables a config mistake hides: its newest day, its last publish and its last decision."""
    rows: dict[date | None, StatusRow] = {}
    if published := runs.newest_standing(store, product):
        newest = max(runs.standing_windows(store, product), key=lambda window: window.end, default=None)
        of_newest = runs.newest_standing(store, product, f"window_end = {store.engine.literal(newest.end)}") if newest else None
        for entry in filter(None, (of_newest, published)):
            rows |= dict.fromkeys(days_of(entry.window), StatusRow(entry.decided_at, entry.decision, entry.message))
    for last in runs.entries(store, product, "decision in ('publish', 'hold', 'undecided', 'rollback')", limit=1):
        # A second look at a build that is published says nothing new.
        if not published or last.publish_id != published.publish_id:
            for day in days_of(last.window):
                rows[day] = StatusRow(rows[day].published_at if day in rows else None, last.decision, last.message)
    return rows
