"""Publish by changing rows, in the transaction that decided.

The table itself is never truncated or swapped. Either would show a repeatable-read reader no rows,
and a swap would strand readers' views and grants.
"""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext
from dataclasses import replace

from dbt_gate.facts.impact import Ownership
from dbt_gate.facts.product import Model
from dbt_gate.facts.publication import Publication
from dbt_gate.facts.tables import Constraint, Table
from dbt_gate.ledger.publications import current_publications
from dbt_gate.publish.changes import ChangeSet
from dbt_gate.publish.rows import DeleteFilter
from dbt_gate.publish.strategy import Record, Views
from dbt_gate.publish.table_config import constraints_of, indexes_of, outdated_constraints, persist_docs
from dbt_gate.publish.undo import Undoing


class InPlace(Undoing):
    def ownerships(self, models: Mapping[Table, Model]) -> dict[Table, Ownership]:
        """A table with our seal that the ledger does not know is `unrecorded`: the queue and the repairs are probably lost too."""
        recorded = {node: last.relation for node, last in current_publications(self.store, [each.id for each in models.values()]).items()}
        return {
            table: "unrecorded" if found == "ours" and recorded.get(models[table].id) != table.sql else found
            for table, found in super().ownerships(models).items()
        }

    def note(self, record: Record) -> None:
        self.write_status(record)
        self.write_ledger(record)

    def publish(self, changes: Sequence[tuple[ChangeSet, Publication]], views: Views, record: Record) -> None:
        self.forget_all_but(record.kept, record.entry.run_id)
        # What a rollback needs is saved first, so that an altered table is locked for as short a time as can be.
        publications = [
            replace(
                each,
                undo=self.save_undo(change, each),
                grants=change.publish.table_config.grants,
                constraints=constraints_of(change),
                indexes=tuple(indexes_of(change)),
            )
            for change, each in changes
        ]
        self.drop_what_hooks_made([change for change, _ in changes])
        self.note_next_versions(change.model for change, _ in changes)
        self.detach(views, [change.schema for change, _ in changes])
        with ExitStack() as to_finish:
            for (change, _), publication in zip(changes, publications, strict=True):
                self.clear_views(change.views_to_clear)
                to_finish.enter_context(self.changing(change.model, change.row_change))
                to_finish.enter_context(self.owning(change))
                self.apply(change, publication.constraints)
            # A foreign key between two of the tables holds only once both have their rows.
            for (change, _), publication in zip(changes, publications, strict=True):
                self.fit(change, publication.constraints)
        self.put_views(views)
        self.write_status(record)
        readers = sorted({role for each in publications for role in each.grants.get("select", ())})
        for table in record.status.tables if record.status else ():
            self.engine.sync_grants(table, {"select": readers}, {})
        self.write_ledger(record, [*publications, *views.publications])
        for change, _ in changes:
            self.drop_used_up(change)

    def drop_what_hooks_made(self, changes: Sequence[ChangeSet]) -> None:
        """dbt would recreate these tables, so their hooks expect no keys or indexes. On a table that dbt built, hooks made them all."""
        whole = [change for change in changes if change.plan.whole]
        taken_over = [change.table for change in whole if change.ownership == "unclaimed" and change.model.node.has_post_hooks]
        hooked = [change.table for change in whole if change.previous and (change.previous.hooked or change.model.node.has_post_hooks)]
        if hooked or taken_over:
            self.engine.drop_hook_made(hooked, taken_over)

    def drop_used_up(self, change: ChangeSet) -> None:
        stamp = change.stamp
        if stamp.plan.merged:
            self.merged[change.model.id] = change.model, stamp.build_id
        has = {"periods": stamp.plan.periods, "held": stamp.hands_on and stamp.hands_on.rows}
        for purpose in (purpose for purpose, is_there in has.items() if is_there):
            self.engine.drop_table(self.engine.dialect.gate_table(purpose, change.model))

    def apply(self, change: ChangeSet, constraints: Sequence[Constraint]) -> None:
        engine, table = self.engine, change.table
        going = [
            DeleteFilter(
                scope.inside if change.clears_scope else f"{scope.inside} and {change.difference.is_removed}", by_key=bool(scope.key)
            )
            for scope in change.scopes
        ]
        engine.drop_constraints(table, outdated_constraints(change, constraints))
        engine.sync_indexes(table, indexes_of(change), create=False)
        change.row_change.apply(going)

    def fit(self, change: ChangeSet, constraints: Sequence[Constraint]) -> None:
        engine, table = self.engine, change.table
        engine.add_constraints(table, constraints)
        engine.sync_indexes(table, indexes_of(change), create=True)
        engine.sync_storage(table, change.publish.table_config)
        engine.sync_grants(table, change.publish.table_config.grants, change.previous.grants if change.previous else {})
        persist_docs(engine, change)
        if not change.has_history:
            engine.refresh_statistics(table)

    def owning(self, change: ChangeSet) -> AbstractContextManager[None]:
        """Create the table, or take it over and seal it, around the block that changes its rows."""
        engine, table, seal = self.engine, change.table, self.seal_for(change.model)
        if change.ownership == "none":
            engine.create_owned(table, change.columns, seal, change.publish.table_config)
        elif change.ownership == "view":
            engine.replace_by_table(table, change.old_columns, change.old_rows, seal, change.publish.table_config)
        elif change.ownership != "ours":
            return engine.sealing(table, seal)
        return nullcontext()
