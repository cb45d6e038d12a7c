"""`adopt`, where a published table is a view of versions."""

from dataclasses import replace

from dbt_gate.facts.product import Model
from dbt_gate.facts.publication import Publication
from dbt_gate.facts.tables import Table
from dbt_gate.publish.handover import Handover, StatusMove
from dbt_gate.publish.strategy import Record
from dbt_gate.publish.versioned import Versioned
from dbt_gate.publish.versioned.catalog import new_id
from dbt_gate.publish.versioned.pending import PendingVersion, status_rows
from dbt_gate.publish.versioned.views import show, vacate


class VersionedHandover(Handover):
    def __init__(self, strategy: Versioned) -> None:
        self.strategy, self.engine = strategy, strategy.engine

    def move(self, old: Table, table: Table, rows: StatusMove | None, record: Record, publication: Publication) -> None:
        """No row is copied. Each version that is kept is listed again under the new name."""
        strategy, catalog = self.strategy, self.strategy.catalog
        id, last = new_id(record.entry.run_id), catalog.version(old.label, catalog.pointed[old.label])
        kept = [replace(catalog.version(old.label, each), view=table) for each in sorted(catalog.kept(old.label))]
        pending = self._pending_statuses(rows, id) if rows else []
        versions = [replace(last, view=table), *(each.version for each in pending)]

        journal = strategy.journal_for(id, record.entry.run_id, versions)
        retired, restorable = dict(journal.retired), dict(journal.restorable)
        retired[table.label] = retired.pop(old.label, {})
        restorable[table.label] = restorable.pop(old.label, ())
        moved = {**journal.moved, old.label: table.label}
        journal = replace(journal, ledger=strategy.ledger_rows(record, [publication]), retired=retired, restorable=restorable, moved=moved)
        catalog.announce([*kept, *(each.version for each in pending)], journal)
        for each in pending:
            each.write(self.engine)
        vacate(self.engine, table)
        for version in versions:
            show(catalog, version)

        catalog.switch(versions, journal)
        strategy.leave_view(last)
        strategy.finish(in_part_already=False)
        strategy.clear_away(catalog.unwanted())

    def seal(self, model: Model, table: Table, zone: str, record: Record, publication: Publication) -> None:
        """The rows may lie in another ledger's tables, so they are copied."""
        run_id = record.entry.run_id
        self.strategy.claim(model, table, model.publish.column if model.publish else None, zone, run_id)
        self.strategy.commit(new_id(run_id), record, [publication])

    def _pending_statuses(self, rows: StatusMove, id: str) -> list[PendingVersion]:
        engine, catalog = self.engine, self.strategy.catalog
        source, destination = catalog.current(rows.source.label), catalog.current(rows.destination.label)
        mine = f"product = {engine.literal(rows.product)}"
        selects = status_rows(engine, source, mine) + status_rows(engine, destination, f"not ({mine})")
        pending = [self.strategy.pending_status(rows.destination, selects, id)]
        if not rows.keep_source:
            pending.append(self.strategy.pending_status(rows.source, status_rows(engine, source, f"not ({mine})"), id))
        return pending
