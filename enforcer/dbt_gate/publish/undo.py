"""Keep what it takes to reverse a publish that was made in place, and reverse it."""

from abc import abstractmethod
from collections.abc import Sequence
from contextlib import AbstractContextManager

from dbt_gate.decide.guards import orphaning
from dbt_gate.errors import GateError
from dbt_gate.facts.product import Model
from dbt_gate.facts.publication import Publication, RowsUndo
from dbt_gate.facts.tables import Column, Table, names_of, only, without
from dbt_gate.ledger.publications import publication_of
from dbt_gate.ledger.store import Store
from dbt_gate.ledger.undo_tables import ADDED, REPLACED, undo_table, undo_tables_of
from dbt_gate.publish.changes import ChangeSet
from dbt_gate.publish.rewind import Rewind, rewind_of
from dbt_gate.publish.rows import Going
from dbt_gate.publish.schema import SchemaChange
from dbt_gate.publish.strategy import Kept, Record, Reversal, Strategy
from dbt_gate.warehouse.transactional import TransactionalEngine


class Undoing(Strategy):
    """The half of `InPlace` that goes back. It changes a table by the same means as the half that goes forward."""

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        assert isinstance(store.engine, TransactionalEngine)
        self.engine = store.engine

    @abstractmethod
    def changing(self, model: Model, table: Table, schema: SchemaChange) -> AbstractContextManager[None]: ...

    @abstractmethod
    def clear_views(self, labels: Sequence[str]) -> None: ...

    @abstractmethod
    def write_status(self, record: Record) -> None: ...

    def save_undo(self, change: ChangeSet, publication: Publication) -> RowsUndo | None:
        """Keep the removed rows, and a way to find the added ones: where they lie and, unless they are all that is there, their hashes."""
        if not publication.is_step:
            return None
        engine, step = self.engine, publication.run_id
        replaced, added = (undo_table(engine, change.model, kind, step) for kind in (REPLACED, ADDED))
        # A ledger that was lost leaves tables behind, and counts its runs anew.
        for table in engine.existing([replaced, added]):
            engine.run(f"drop table {table}")
        if change.removed_count:
            engine.run(f"create table {replaced} as select * from {change.removed}")
            engine.comment_as_personal(replaced)

        by_window = change.plan.mode == "window" and not change.plan.whole
        fills_scope = change.clears_scope and (change.plan.whole or by_window)
        hashed = bool(change.added_count) and not fills_scope
        key, identity = _identity_of(change)
        if hashed:
            row_hash = engine.dialect.row_hash(only(change.columns, names_of(identity)), "new_row")
            engine.run(f"create table {added} as select {row_hash} as _gate_row_hash from {change.added} as new_row")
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

    def forget_all_but(self, kept: Sequence[Kept]) -> None:
        present = undo_tables_of(self.engine, [each.model for each in kept]) if kept else {}
        for each in kept:
            steps = {step.undo.step if isinstance(step.undo, RowsUndo) else step.run_id for step in each.steps}
            for unwanted in (table for table in present[each.model.id] if table.step not in steps):
                self.engine.run(f"drop table {unwanted.table}")

    def rehearse(self, reversals: Sequence[Reversal]) -> None:
        self._prepare(reversals)

    def take_back(self, reversals: Sequence[Reversal], record: Record) -> None:
        # All is worked out first, so that an altered table is locked for as short a time as can be.
        rewinds = self._prepare(reversals)
        for reversal in reversals:
            self._loosen(reversal)
        for rewind in rewinds:
            self._apply(rewind)
        for reversal in reversals:
            self.engine.add_constraints(reversal.table, reversal.restored.constraints)
        for reversal in (each for each in reversals if not each.steps):
            with self.changing(reversal.model, reversal.table, SchemaChange()):
                pass
        self.write_status(record)
        self.write_ledger(record, [reversal.restored for reversal in reversals])

    def _prepare(self, reversals: Sequence[Reversal]) -> list[Rewind]:
        rewinds = [rewind_of(self.engine, reversal) for reversal in reversals if reversal.steps]
        for rewind in rewinds:
            if theirs := [view for view in rewind.views_to_clear if view.lower() not in rewind.reversal.dbt_views]:
                views = ", ".join(theirs)
                raise GateError(f"The rollback would drop or retype a column that these views read: {views}. Nothing was changed.")
            for other, count in rewind.exchange.orphans({each.table.label for each in reversals}).items():
                raise GateError(f"The rollback {orphaning(other, count)} Nothing was changed.")
        return rewinds

    def _loosen(self, reversal: Reversal) -> None:
        """The rows that come back were not published under today's grain and contract."""
        now, restored = publication_of(self.store, reversal.model.id), reversal.restored
        assert now and reversal.model.publish
        if restored.identity:
            self.engine.drop_constraints(reversal.table, [each for each in now.constraints if each not in restored.constraints])
        if now.identity and now.identity.grains != (restored.identity.grains if restored.identity else ()):
            self.engine.sync_indexes(reversal.table, reversal.model.publish.fittings.indexes, create=False)

    def _apply(self, rewind: Rewind) -> None:
        engine, table = self.engine, rewind.reversal.table
        self.clear_views(rewind.views_to_clear)
        with self.changing(rewind.reversal.model, table, rewind.schema):
            rewind.exchange.apply([Going(rewind.is_removed)])
        for used in rewind.used_up:
            engine.run(f"drop table {used}")


def _identity_of(change: ChangeSet) -> tuple[list[Column], list[Column]]:
    """The key, and the columns that tell the added rows from all others. A rerun may change ignored ones, and is no step."""
    traits = change.stamp.traits
    key = only(change.columns, traits.key) if traits.unique else []
    left_in_table = without(change.old_columns, names_of([*change.columns, *change.schema.removed]))
    return key, key or without([*change.columns, *left_in_table], traits.ignore)
