"""Keep what it takes to reverse a publish that was made in place, and reverse it."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress

from dbt_gate.decide.guards import orphaning
from dbt_gate.errors import DatabaseError, GateError
from dbt_gate.facts.product import Model
from dbt_gate.facts.publication import Publication, RowsUndo
from dbt_gate.facts.tables import Column, Index, Table, column_list, names_of, only, without
from dbt_gate.ledger import status
from dbt_gate.ledger.evidence import read_stamps
from dbt_gate.ledger.store import Store
from dbt_gate.ledger.undo_tables import ADDED, REPLACED, undo_table, undo_tables_of
from dbt_gate.publish.changes import ChangeSet
from dbt_gate.publish.rewind import Rewind, rewind_of
from dbt_gate.publish.rows import RowChange
from dbt_gate.publish.schema import SchemaChange
from dbt_gate.publish.strategy import Record, RetainedUndo, Reversal, Strategy, Views
from dbt_gate.warehouse.transactional import TransactionalEngine


class Undoing(Strategy):
    """The half of `InPlace` that goes back, and the means of changing a table that both halves use."""

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        assert isinstance(store.engine, TransactionalEngine)
        self.engine = store.engine
        #: Those of the tables that are being changed, as far as they exist.
        self.next_versions: set[Table] = set()
        #: What `tidy_up` is to drop: rollback copies, and by model the build whose `merged` table is published.
        self.unwanted: list[Table] = []
        self.merged: dict[str, tuple[Model, str]] = {}

    def note_next_versions(self, models: Iterable[Model]) -> None:
        self.next_versions = self.engine.existing(filter(None, (model.node.next_version for model in models)))

    def tidy_up(self) -> None:
        """Drop the rollback copies and merged tables that are no longer needed. If this fails, the next publish or build does it."""
        engine, unwanted, merged = self.engine, self.unwanted, list(self.merged.values())
        self.unwanted, self.merged = [], {}
        with suppress(DatabaseError):
            for table in unwanted:
                engine.drop_table(table)
            for model, build_id in merged:
                # Reading the stamp keeps a newer build from putting its own table there meanwhile.
                with engine.transaction():
                    if [stamp.build_id for stamp in read_stamps(engine, [model]).values()] == [build_id]:
                        engine.run(f"drop table if exists {engine.dialect.gate_table('merged', model)}")

    @contextmanager
    def changing(self, model: Model, change: RowChange) -> Iterator[None]:
        """Around any change to a published table. After it, the next version shows that table and nothing more."""
        engine, view = self.engine, model.node.next_version
        if view is None or view not in self.next_versions:
            yield
            return
        if change.schema.breaks_views:
            engine.detach_view(view)
        yield
        self.cleared_views.update(engine.replace_view(view, f"select {column_list(change.columns_after)} from {change.table}"))

    def clear_views(self, labels: Sequence[str]) -> None:
        if labels:
            self.engine.drop_views(labels)
            self.cleared_views.update(labels)
            self.next_versions = self.engine.existing(self.next_versions)

    def write_status(self, record: Record) -> None:
        update = record.status
        if update is None:
            return
        for table in update.tables:
            if not self.engine.exists(table):
                self.engine.create(table, status.COLUMNS, ["product, day"])
            self.engine.replace_rows(table, update.replaced(self.engine), update.rows)

    def save_undo(self, change: ChangeSet, publication: Publication) -> RowsUndo | None:
        """Keep the removed rows, and a way to find the added ones: where they lie and, unless they are all that is there, their hashes."""
        if not publication.is_step:
            return None
        engine, step = self.engine, publication.run_id
        replaced, added = (undo_table(engine, change.model, kind, step) for kind in (REPLACED, ADDED))
        if change.removed_count:
            engine.keep_rows(replaced, f"select * from {change.removed} as old_row")
            engine.comment_as_personal(replaced)

        by_window = change.plan.mode == "window" and not change.plan.whole
        fills_scope = change.clears_scope and (change.plan.whole or by_window)
        hashed = bool(change.added_count) and not fills_scope
        key, identity = _identity_of(change)
        if hashed:
            row_hash = engine.dialect.row_hash(only(change.columns, names_of(identity)), "new_row")
            engine.keep_rows(added, f"select cast({row_hash} as varchar(32)) as _gate_row_hash from {change.added} as new_row")
        return RowsUndo(
            scope=change.in_window("new_row") if by_window else "1 = 1",
            hashed=hashed,
            added=change.added_count,
            removed=change.removed_count,
            columns=tuple(change.old_columns),
            step=step,
            identity=tuple(identity) if hashed else (),
            key=tuple(names_of(key)),
        )

    def forget_all_but(self, kept: Sequence[RetainedUndo], run_id: int) -> None:
        present = undo_tables_of(self.engine, [each.model for each in kept]) if kept else {}
        for each in kept:
            steps = {step.undo.step if isinstance(step.undo, RowsUndo) else step.run_id for step in each.steps}
            for found in present[each.model.id]:
                # A ledger that was lost leaves tables behind, and counts its runs anew.
                if found.step == run_id:
                    self.engine.run(f"drop table {found.table}")
                elif found.step not in steps:
                    self.unwanted.append(found.table)

    def rehearse(self, reversals: Sequence[Reversal], views: Views) -> None:
        self._prepare(reversals, views)

    def take_back(self, reversals: Sequence[Reversal], views: Views, record: Record) -> None:
        # All is worked out first, so that an altered table is locked for as short a time as can be.
        rewinds = self._prepare(reversals, views)
        self.detach(views, [rewind.row_change.schema for rewind in rewinds])
        self.note_next_versions(reversal.model for reversal in reversals)
        for reversal in reversals:
            self._loosen(reversal)
        for reversal, rewind in zip(reversals, rewinds, strict=True):
            self._apply(reversal, rewind)
        # A foreign key between two of the tables holds only once both have their rows.
        for reversal in reversals:
            self.engine.add_constraints(reversal.table, reversal.restored.constraints)
            self.engine.sync_indexes(reversal.table, self._indexes_after(reversal), create=bool(reversal.restored.indexes))
        self.put_views(views)
        self.write_status(record)
        self.write_ledger(record, [*(reversal.restored for reversal in reversals), *views.publications])

    def detach(self, views: Views, schemas: Iterable[SchemaChange]) -> None:
        """Keep the views that are about to get a new query from blocking these changes."""
        if any(schema.breaks_views for schema in schemas):
            for table in views.tables:
                self.engine.detach_view(table)

    def _prepare(self, reversals: Sequence[Reversal], views: Views) -> list[Rewind]:
        rewinds = [rewind_of(self.engine, reversal, views.tables) for reversal in reversals]
        beside = {reversal.table.label for reversal in reversals}
        for rewind in rewinds:
            if theirs := ", ".join(view for view in rewind.views_to_clear if view.lower() not in views.rebuildable):
                raise GateError(f"The rollback would drop, move or retype a column that these views read: {theirs}. Nothing was changed.")
            for other, count in rewind.row_change.orphans(beside).items():
                raise GateError(f"The rollback {orphaning(other, count)} Nothing was changed.")
        return rewinds

    def _loosen(self, reversal: Reversal) -> None:
        """Drop the constraints and indexes that the restored rows were not published under."""
        if reversal.restored.identity:
            later = [each for each in reversal.current.constraints if each not in reversal.restored.constraints]
            self.engine.drop_constraints(reversal.table, later)
        self.engine.sync_indexes(reversal.table, self._indexes_after(reversal), create=False)

    def _apply(self, reversal: Reversal, rewind: Rewind) -> None:
        self.clear_views(rewind.views_to_clear)
        with self.changing(reversal.model, rewind.row_change):
            rewind.row_change.apply(rewind.going)
        self.unwanted += rewind.used_up

    def _indexes_after(self, reversal: Reversal) -> Sequence[Index]:
        """Where the ledger does not know what the table had, it keeps the indexes that can refuse no row."""
        asked = reversal.model.publish.table_config.indexes if reversal.model.publish else ()
        return reversal.restored.indexes or [index for index in reversal.current.indexes or asked if not index.unique]


def _identity_of(change: ChangeSet) -> tuple[list[Column], list[Column]]:
    """The key, and the columns that tell the added rows from all others. A rerun may change ignored ones, and is no step."""
    traits = change.stamp.traits
    key = only(change.columns, traits.key) if traits.unique else []
    left_in_table = without(change.old_columns, names_of([*change.columns, *change.schema.removed]))
    return key, key or without([*change.columns, *left_in_table], traits.ignore)
