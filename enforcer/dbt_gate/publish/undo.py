"""Keep what it takes to reverse a publish that was made in place, and reverse it."""

from abc import abstractmethod
from collections.abc import Sequence
from contextlib import AbstractContextManager

from dbt_gate.errors import GateError
from dbt_gate.facts.product import Model
from dbt_gate.facts.publication import RowsUndo
from dbt_gate.facts.tables import Column, Table, only
from dbt_gate.ledger.store import Store
from dbt_gate.publish.changes import ChangeSet
from dbt_gate.publish.schema import SchemaChange
from dbt_gate.publish.strategy import Record, Reversal, Strategy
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
    def alter(self, table: Table, schema: SchemaChange) -> None: ...

    @abstractmethod
    def insert(self, table: Table, columns: Sequence[Column], rows: Table | str) -> None: ...

    @abstractmethod
    def write_status(self, record: Record) -> None: ...

    def save_undo(self, change: ChangeSet) -> RowsUndo:
        """Keep the removed rows, and a way to find the added ones: where they lie and, unless they are all that is there, their hashes."""
        engine = self.engine
        replaced, added = (engine.dialect.gate_table(name, change.model) for name in ("replaced", "added"))
        for table in engine.existing([replaced, added]):
            engine.run(f"drop table {table}")
        if change.removed_count:
            engine.run(f"create table {replaced} as select * from {change.removed}")
            engine.comment_as_personal(replaced)

        by_window = change.plan.mode == "window" and not change.plan.whole
        fills_scope = change.clears_scope and (change.plan.whole or by_window)
        hashed = bool(change.added_count) and not fills_scope
        if hashed:
            row_hash = engine.dialect.row_hash(change.columns, "new_row")
            engine.run(f"create table {added} as select {row_hash} as _gate_row_hash from {change.added} as new_row")
        return RowsUndo(
            scope=change.in_window("new_row") if by_window else "1 = 1",
            hashed=hashed,
            added=change.added_count,
            removed=change.removed_count,
            columns=tuple(change.old_columns),
        )

    def take_back(self, reversals: Sequence[Reversal], record: Record) -> None:
        for reversal in reversals:
            self.reverse(reversal)
        self.write_status(record)
        self.write_ledger(record, [reversal.restored for reversal in reversals])

    def reverse(self, reversal: Reversal) -> None:
        engine, table, undo = self.engine, reversal.table, reversal.published.undo
        assert isinstance(undo, RowsUndo)
        replaced, added = (engine.dialect.gate_table(name, reversal.model) for name in ("replaced", "added"))
        columns, old_columns = engine.dialect.columns_of(table), undo.columns
        needed = []
        if undo.removed:
            needed.append(replaced)
        if undo.hashed:
            needed.append(added)
        if missing := set(needed) - engine.existing(needed):
            raise GateError(f"{missing.pop().label} is gone, so the version before cannot be restored. Nothing was changed.")

        where = undo.scope if undo.added else "1 = 0"
        if undo.hashed:
            row_hash = engine.dialect.row_hash(only(columns, reversal.published.columns), "new_row")
            where += f" and {row_hash} in (select _gate_row_hash from {added})"
        if engine.count(f"{table} as new_row where {where}") != undo.added:
            raise GateError(f"{table.label} was changed by hand since that publish, so it cannot be taken back. Nothing was changed.")

        # After a first publish there is no older table to go back to, and an empty one keeps readers' views alive.
        schema = SchemaChange.between(columns, old_columns or columns, (), removes=True)
        views = schema.views_in_the_way(engine, table, reversal.model.node.next_version)
        if theirs := [view for view in views if view.lower() not in reversal.dbt_views]:
            raise GateError(f"The rollback would drop or retype a column that these views read: {', '.join(theirs)}. Nothing was changed.")
        self.clear_views(views)
        with self.changing(reversal.model, table, schema):
            with engine.deleting(table, "new_row", where):
                self.alter(table, schema)
            if undo.removed:
                self.insert(table, old_columns, replaced)
        for kept in needed:
            engine.run(f"drop table {kept}")
