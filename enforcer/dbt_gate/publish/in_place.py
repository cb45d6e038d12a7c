"""Publish by deleting and inserting rows, in the transaction that decided.

The table itself is never truncated, swapped or rewritten. Any of those would show a repeatable-read reader no rows,
and a swap would strand readers' views and grants.
"""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import replace

from dbt_gate.errors import GateError
from dbt_gate.facts.impact import Ownership
from dbt_gate.facts.product import Model
from dbt_gate.facts.publication import Publication, RowsUndo
from dbt_gate.facts.tables import Column, Table, column_list, names_of, only, without
from dbt_gate.ledger import status
from dbt_gate.ledger.publications import publication_of
from dbt_gate.ledger.store import Store
from dbt_gate.publish.changes import ChangeSet
from dbt_gate.publish.fittings import indexes_of, persist_docs
from dbt_gate.publish.schema import SchemaChange
from dbt_gate.publish.strategy import Record, Reversal, Strategy
from dbt_gate.warehouse.transactional import TransactionalEngine


class InPlace(Strategy):
    def __init__(self, store: Store) -> None:
        super().__init__(store)
        assert isinstance(store.engine, TransactionalEngine)
        self.engine = store.engine

    def ownership(self, model: Model, table: Table) -> Ownership:
        """A ledger that has lost a table's publications has lost its queue and repairs too, which someone must know."""
        found = super().ownership(model, table)
        return "unrecorded" if found == "ours" and not self.is_recorded(model, table) else found

    def is_recorded(self, model: Model, table: Table) -> bool:
        last = publication_of(self.store, model.id)
        return last is not None and last.relation == table.sql

    def note(self, record: Record) -> None:
        self.write_status(record)
        self.write_ledger(record)

    def publish(self, changes: Sequence[tuple[ChangeSet, Publication]], record: Record) -> None:
        # What a rollback needs is saved first, so that an altered table is locked for as short a time as can be.
        publications = [replace(each, undo=self.save_undo(change), grants=change.publish.fittings.grants) for change, each in changes]
        for change, _ in changes:
            self.apply(change)
        if record.status and any(self.was_dropped(change) for change, _ in changes):
            for table in self.engine.existing(record.status.tables):
                self.engine.run(f"delete from {table} where {status.published_days(self.engine, record.status.product)}")
        self.write_status(record)
        readers = sorted({role for each in publications for role in each.grants.get("select", ())})
        for table in record.status.tables if record.status else ():
            self.engine.sync_grants(table, {"select": readers}, {})
        self.write_ledger(record, publications)

    def was_dropped(self, change: ChangeSet) -> bool:
        """Whether the table is being made anew, without the history that `gate_status` says readers have."""
        return change.ownership in ("none", "placeholder") and change.plan.mode != "replace" and change.last is not None

    def apply(self, change: ChangeSet) -> None:
        engine, table, indexes = self.engine, change.table, indexes_of(change)
        self.clear_views(change.views_to_clear)
        with self.changing(change.model, table, change.schema), self.owning(change):
            engine.sync_indexes(table, indexes, create=False)
            with ExitStack() as deletions:
                for scope in change.scopes if change.removed_count else ():
                    where = scope.inside if change.clears_scope else f"{scope.inside} and {change.is_removed}"
                    with change.reaching(scope):
                        deletions.enter_context(engine.deleting(table, "old_row", where))
                self.alter(table, change.schema)
            self.insert(table, change.columns, change.added)
            engine.sync_indexes(table, indexes, create=True)
        engine.sync_grants(table, change.publish.fittings.grants, change.previous.grants if change.previous else {})
        persist_docs(change)
        if not change.has_history:
            engine.refresh_statistics(table)

    def owning(self, change: ChangeSet) -> AbstractContextManager[None]:
        """Around the change of rows: see to it that a table with our seal has the model's name."""
        engine, table, seal = self.engine, change.table, self.seal_for(change.model)
        if change.ownership == "none":
            engine.create_owned(table, change.columns, seal)
        elif change.ownership == "view":
            with engine.vacating(table):
                engine.create_owned(table, change.old_columns, seal)
                self.insert(table, change.old_columns, change.old_rows)
        elif change.ownership != "ours":
            return engine.sealing(table, seal)
        return nullcontext()

    @contextmanager
    def changing(self, model: Model, table: Table, schema: SchemaChange) -> Iterator[None]:
        """Around any change to a published table. After it, the next version shows that table and nothing more."""
        engine, view = self.engine, model.node.next_version
        if view is None or not engine.exists(view):
            yield
            return
        order = names_of(engine.dialect.columns_of(view))
        with engine.without_view(view) if schema.removed or schema.retyped else nullcontext():
            yield
        columns = engine.dialect.columns_of(table)
        # In its old order, the views on it can stay.
        columns = [column for name in order for column in only(columns, [name])] + without(columns, order)
        self.cleared_views.update(engine.replace_view(view, f"select {column_list(columns)} from {table}"))

    def clear_views(self, labels: Sequence[str]) -> None:
        if labels:
            self.engine.drop_views(labels)
            self.cleared_views.update(labels)

    def alter(self, table: Table, schema: SchemaChange) -> None:
        if schema:
            self.engine.prepare_to_alter(table)
        for column in schema.new:
            self.engine.add_column(table, column)
        for _, column in schema.retyped:
            self.engine.retype_column(table, column)
        for column in schema.removed:
            self.engine.drop_column(table, column)

    def insert(self, table: Table, columns: Sequence[Column], rows: Table | str) -> None:
        self.engine.run(f"insert into {table} ({column_list(columns)}) select {column_list(columns)} from {rows}")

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

    def write_status(self, record: Record) -> None:
        update = record.status
        for table in update.tables if update else ():
            assert update
            if not self.engine.exists(table):
                self.engine.create(table, status.COLUMNS, ["product, day"])
            self.engine.replace_rows(table, status.on_days(self.engine, update.product, list(update.published_at)), update.rows)
