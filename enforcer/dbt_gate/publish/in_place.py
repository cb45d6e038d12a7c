"""Publish by deleting and inserting rows, in the transaction that decided.

The table itself is never truncated, swapped or rewritten. Any of those would show a repeatable-read reader no rows,
and a swap would strand readers' views and grants.
"""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import replace

from dbt_gate.facts.impact import Ownership
from dbt_gate.facts.product import Model
from dbt_gate.facts.publication import Publication
from dbt_gate.facts.tables import Column, Table, column_list, names_of, only, without
from dbt_gate.ledger import status
from dbt_gate.ledger.publications import publication_of
from dbt_gate.publish.changes import ChangeSet
from dbt_gate.publish.fittings import indexes_of, persist_docs
from dbt_gate.publish.schema import SchemaChange
from dbt_gate.publish.strategy import Record
from dbt_gate.publish.undo import Undoing


class InPlace(Undoing):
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
        publications = [replace(each, undo=self.save_undo(change, each), grants=change.publish.fittings.grants) for change, each in changes]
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
        self.forget_all_but(record.kept)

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

    def write_status(self, record: Record) -> None:
        update = record.status
        for table in update.tables if update else ():
            assert update
            if not self.engine.exists(table):
                self.engine.create(table, status.COLUMNS, ["product, day"])
            self.engine.replace_rows(table, status.on_days(self.engine, update.product, list(update.published_at)), update.rows)
