"""Publish without a transaction: write new rows aside, then show them to every reader by altering one view.

    announce the versions -> write their rows -> SWITCH -> write the ledger -> clear old versions away

A kill before the switch changes nothing that readers see, and one after it leaves only steps that `recover` repeats.
"""

import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

from dbt_gate.errors import DatabaseError, GateError
from dbt_gate.facts import Json
from dbt_gate.facts.impact import Ownership
from dbt_gate.facts.product import Model
from dbt_gate.facts.publication import Publication, VersionUndo
from dbt_gate.facts.tables import ExistingRelation, Table
from dbt_gate.ledger import runs
from dbt_gate.ledger.evidence import read_stamps
from dbt_gate.ledger.publications import record_publications
from dbt_gate.ledger.store import Store
from dbt_gate.publish.changes import ChangeSet
from dbt_gate.publish.strategy import Record, Reversal, Strategy, Views
from dbt_gate.publish.versioned.catalog import JOURNAL, Catalog, Journal, NextVersion, Version, new_id
from dbt_gate.publish.versioned.journal import RowCollector, is_in_ledger, write_to_ledger
from dbt_gate.publish.versioned.pending import PendingVersion, VersionLayout, emptied, pending_status, pending_version_of, status_rows
from dbt_gate.publish.versioned.retention import with_retained_versions
from dbt_gate.publish.versioned.views import finish_taking_name, settle, show, take_name, vacate
from dbt_gate.warehouse.versioning import VersioningEngine

#: How long a replaced version is kept for queries that began on it. One that a rollback may restore is kept in any case.
GRACE_SECONDS = 3600.0
NO_VIEWS = Views()


class Versioned(Strategy):
    def __init__(self, store: Store) -> None:
        super().__init__(store)
        assert isinstance(store.engine, VersioningEngine)
        self.engine = store.engine

    @cached_property
    def catalog(self) -> Catalog:
        return Catalog(self.engine)

    def ownership_by_seal(self, model: Model, table: Table, existing: ExistingRelation) -> Ownership:
        """A view that the pointer does not name was made for a first publish that never came about."""
        found = super().ownership_by_seal(model, table, existing)
        return "none" if found == "ours" and table.label not in self.catalog.pointed else found

    def note(self, record: Record) -> None:
        if record.status:
            self.commit(new_id(record.entry.run_id), record)
        else:
            self.write_ledger(record)

    def publish(self, changes: Sequence[tuple[ChangeSet, Publication]], views: Views, record: Record) -> None:
        olds = [self.version_before(change, record.entry.run_id) for change, _ in changes]
        id, pending, publications = new_id(record.entry.run_id), [], []
        for (change, publication), old in zip(changes, olds, strict=True):
            if change.changes_table:
                pending.append(pending_version_of(change, self.engine, old, id, self.seal_for(change.model)))
            publications.append(replace(publication, undo=VersionUndo(old.id if old else None)))
        read = [change for change, _ in changes]
        settled = self.next_versions_of((change.model, change.stamp.build_id) for change in read)
        self.commit(id, record, publications, pending, read=read, next_versions=settled, views=views)

    def version_before(self, change: ChangeSet, run_id: int) -> Version | None:
        """What readers have, as a version. The rows of a table that is being taken over are made one."""
        if change.ownership in ("unclaimed", "view"):
            stamp = change.stamp
            self.claim(change.model, change.table, stamp.traits.window_column, stamp.window.zone, run_id)
        elif change.ownership != "ours":
            return None
        return self.catalog.current(change.table.label)

    def claim(self, model: Model, table: Table, dated_by: str | None, zone: str, run_id: int) -> None:
        """Readers keep the same rows throughout, so the ledger records nothing."""
        engine, catalog, id = self.engine, self.catalog, new_id(run_id)
        copy = VersionLayout(
            engine, model, table, engine.dialect.columns_of(table), dated_by, zone, id, self.seal_for(model)
        ).copy_of_table()
        journal = replace(self.journal_for(id, run_id, [copy.version]), claimed=(table.label,))
        catalog.announce([copy.version], journal)
        copy.write(engine)
        catalog.switch([copy.version], journal)
        take_name(catalog, copy.version)

    def next_versions_of(self, builds: Iterable[tuple[Model, str | None]]) -> list[NextVersion]:
        return [
            NextVersion(model.node.next_version, model.publish.table, self.engine.dialect.gate_table("stamp", model), build_id)
            for model, build_id in builds
            if model.node.next_version and model.publish
        ]

    def rehearse(self, reversals: Sequence[Reversal], views: Views) -> None:
        for reversal in (each for each in reversals if each.steps):
            name, undo = reversal.table.label, reversal.steps[-1].undo
            assert isinstance(undo, VersionUndo)
            if undo.version is not None and undo.version not in self.catalog.kept(name):
                raise GateError(f"The version of {name} before that publish is gone, so it cannot be restored. Nothing was changed.")

    def take_back(self, reversals: Sequence[Reversal], views: Views, record: Record) -> None:
        id, pending, restored = new_id(record.entry.run_id), [], []
        self.rehearse(reversals, views)
        for reversal in (each for each in reversals if each.steps):
            undo = reversal.steps[-1].undo
            assert isinstance(undo, VersionUndo)
            name, before = reversal.table.label, undo.version
            current = self.catalog.version(name, self.catalog.pointed[name])
            if before is None:
                # There is no older version to go back to, and an empty one keeps readers' views alive.
                pending.append(PendingVersion(emptied(current, id), self.engine.dialect.gate_table(next(iter(current.parts)))))
            elif before != current.id:
                restored.append(self.catalog.version(name, before))
        self.commit(
            id,
            record,
            [reversal.restored for reversal in reversals],
            pending,
            restored,
            next_versions=self.next_versions_of((each.model, None) for each in reversals),
            views=views,
        )

    def commit(
        self,
        id: str,
        record: Record,
        publications: Sequence[Publication] = (),
        pending: Sequence[PendingVersion] = (),
        restored: Sequence[Version] = (),
        read: Sequence[ChangeSet] = (),
        next_versions: Sequence[NextVersion] = (),
        views: Views = NO_VIEWS,
    ) -> None:
        catalog = self.catalog
        pending = [*pending, *self.pending_statuses(record, id)]
        versions = [*(each.version for each in pending), *restored]
        journal = self.journal_for(id, record.entry.run_id, versions)
        journal = replace(
            journal, ledger=self.ledger_rows(record, [*publications, *views.publications]), next_versions=tuple(next_versions)
        )
        journal = replace(journal, views=tuple(views.in_order))
        journal = with_retained_versions(catalog, journal, record.kept, publications)

        catalog.announce([each.version for each in pending], journal)
        for each in pending:
            each.write(self.engine)
        self.refuse_rebuilt(read)
        for change in read:
            if change.ownership == "placeholder":
                vacate(self.engine, change.table)
        widened = [version for version in versions if self.make_room_for(version)]
        for change in read:
            if description := change.publish.table_config.description:
                self.engine.describe_view(change.table, description)

        catalog.switch(versions, journal)
        for version in widened:
            show(catalog, version)
        self.finish(in_part_already=False)
        self.clear_away(catalog.unwanted())

    def journal_for(self, id: str, run_id: int, versions: Sequence[Version]) -> Journal:
        names = tuple(version.name for version in versions)
        last = self.catalog.journal
        moved = {old: new for old, new in last.moved.items() if old not in names}
        retired = self.retired_by(versions)
        return Journal(id, run_id, switched=names, retired=retired, restorable=last.restorable, screened=last.screened, moved=moved)

    def ledger_rows(self, record: Record, publications: Sequence[Publication]) -> dict[str, list[Json]]:
        collected = RowCollector(self.store)
        record_publications(collected, publications)
        runs.record(collected, record.entry, record.findings, record.earlier)
        return collected.rows

    def finish(self, in_part_already: bool) -> None:
        """What follows a switch. The ledger comes last, so its rows say that the rest is done."""
        journal = self.catalog.journal
        for next_version in journal.next_versions:
            settle(self.engine, next_version)
        for view in journal.views:
            self.engine.put_view(view, ())
        write_to_ledger(self.store, journal, in_part_already)

    def pending_statuses(self, record: Record, id: str) -> list[PendingVersion]:
        update, engine = record.status, self.engine
        if update is None:
            return []
        others = f"not coalesce({update.replaced(engine)}, false)"
        return [
            self.pending_status(view, [engine.select_of(update.rows), *status_rows(engine, self.catalog.current(view.label), others)], id)
            for view in update.tables
        ]

    def pending_status(self, view: Table, selects: Sequence[str], id: str) -> PendingVersion:
        seal = f"{self.ledger_seal}_status"
        if self.engine.exists(view) and self.engine.seal_on(view) != seal:
            raise DatabaseError(f"{view.label} is not this target's, and is never overwritten. Move it, or publish to another schema.")
        return pending_status(self.engine, view, selects, id, seal)

    def retired_by(self, versions: Sequence[Version]) -> dict[str, Mapping[str, float]]:
        now, retired = time.time(), dict(self.catalog.journal.retired)
        for version in versions:
            if replaced := self.catalog.pointed.get(version.name):
                earlier = retired.get(version.name, {}).items()
                retired[version.name] = {id: at for id, at in earlier if id != version.id and now - at < GRACE_SECONDS} | {replaced: now}
        return retired

    def refuse_rebuilt(self, changes: Sequence[ChangeSet]) -> None:
        """No lock protects a batch here. A build drops the stamp before it swaps, so the same stamp means the same rows."""
        stamps = read_stamps(self.engine, [change.model for change in changes])
        for change in changes:
            if stamps.get(change.model.id) != change.stamp:
                raise DatabaseError(f"{change.model.label} was built again while it was being published, so nothing was published.")

    def make_room_for(self, version: Version) -> bool:
        """Have the view read the version as soon as the pointer names it. True if the view then needs narrowing again."""
        old = self.catalog.current(version.name)
        if old is None or not self.engine.exists(version.view):
            show(self.catalog, version)
        elif old.layout != version.layout:
            show(self.catalog, old, version)
            return True
        return False

    def recover(self, product: str) -> None:
        """Finish a switch that was cut short. One pointer serves the whole ledger, so this covers every product."""
        catalog = self.catalog
        unwanted, is_recorded = catalog.unwanted(), is_in_ledger(self.store, catalog.journal)
        for name in catalog.journal.claimed:
            finish_taking_name(self.engine, catalog.version(name, catalog.pointed[name]))
        for name in unwanted.keys() & catalog.journal.moved.keys():
            self.leave_view(catalog.version(name, min(unwanted[name])))
        for name in {*unwanted, *(() if is_recorded else catalog.journal.switched)} - {JOURNAL}:
            self.narrow(name, unwanted.get(name, set()))
        if not is_recorded:
            self.finish(in_part_already=True)
        self.clear_away(unwanted)

    def leave_view(self, old: Version) -> None:
        """At the name that a table has moved from, a plain view of it."""
        engine, new = self.engine, self.catalog.current(self.catalog.journal.moved[old.name])
        if new and engine.seal_on(old.view) == old.mark:
            engine.run(engine.alter_view_sql(old.view, f"select * from {new.view}"))
            engine.set_seal(old.view, None)

    def narrow(self, name: str, unwanted: set[str]) -> None:
        if current := self.catalog.current(name):
            return show(self.catalog, current)
        never_shown = self.catalog.version(name, min(unwanted))
        if self.engine.exists(never_shown.view) and self.engine.seal_on(never_shown.view) == never_shown.mark:
            self.engine.run(f"drop view {never_shown.view}")

    def clear_away(self, unwanted: Mapping[str, set[str]]) -> None:
        """A version is forgotten only once its rows are gone, so whatever fails here is tried again by the next run."""
        engine, catalog = self.engine, self.catalog
        with suppress(DatabaseError):
            for name, ids in unwanted.items():
                # To a run that has lost its turn, the next one's versions look like leftovers.
                engine.lease.confirm()
                if name != JOURNAL:
                    sharing = {name, catalog.journal.moved.get(name, name)}
                    kept = [catalog.version(each, id) for each in sharing for id in catalog.kept(each)]
                    self.drop_rows([catalog.version(name, id) for id in ids], kept)
                catalog.forget(name, ids)

    def drop_rows(self, unwanted: Sequence[Version], kept: Sequence[Version]) -> None:
        holders = {self.engine.dialect.gate_table(name) for version in unwanted for name in version.parts}
        for holder in self.engine.existing(holders):
            gone, stay = ({part for version in versions for part in version.parts.get(holder.name, ())} for versions in (unwanted, kept))
            if not any(holder.name in version.parts for version in kept):
                self.engine.run(f"drop table {holder}")
            elif gone - stay:
                self.engine.drop_parts(holder, gone - stay)
