"""Make a table a model's published history: one under the model's old name, or one that has another seal."""

from dataclasses import replace
from datetime import date

from dbt_gate.dbt.dialect import table_of
from dbt_gate.errors import GateError
from dbt_gate.facts import Json
from dbt_gate.facts.product import Model, Publish
from dbt_gate.facts.publication import Publication
from dbt_gate.facts.tables import Column, Table, names_of
from dbt_gate.facts.window import real_now
from dbt_gate.ledger import runs, status
from dbt_gate.ledger.days import has_window
from dbt_gate.ledger.publications import publication_of
from dbt_gate.publish import handover_for, strategy_for
from dbt_gate.publish.days import days_in
from dbt_gate.publish.handover import StatusMove
from dbt_gate.publish.strategy import Record, Strategy
from dbt_gate.queue.purge import inherit_erasures
from dbt_gate.session import Session


def adopt(session: Session, name: str, take_over: bool) -> Json:
    model, engine, strategy = session.project.find(name), session.engine, strategy_for(session.store)
    if model.mistakes or not model.publish or not model.node.gated or not model.node.product:
        raise GateError(" ".join(model.mistakes) or f"{model.label} is no published table. Only a table with `gate_publish` has history.")

    adoption = _Adoption(session, strategy, model, model.publish)
    with session.store.locked():
        strategy.recover(model.node.product)
        elsewhere = engine.dialect.history_elsewhere(model)
        message = adoption.move(elsewhere) if elsewhere else adoption.seal(take_over)
    rows = engine.count(model.publish.table)
    return {"model": model.label, "table": model.publish.table.label, "rows": rows, "message": message}


class _Adoption:
    def __init__(self, session: Session, strategy: Strategy, model: Model, publish: Publish) -> None:
        self.session, self.strategy, self.engine = session, strategy, session.engine
        self.model, self.publish, self.table = model, publish, publish.table
        self.product = str(model.node.product)

    def move(self, old: Table) -> str:
        """The ledger's entry stays as it was in all but the name, so earlier publishes can still be rolled back."""
        table = self.table
        if self.engine.seal_on(old) != self.strategy.seal_for(self.model):
            raise GateError(f"{old.label} has been replaced since {self.model.label} was published there. Drop or rename it.")
        if self._holds_rows_of_its_own():
            both = f"Both {old.label} and {table.label} could be the history of {self.model.label}."
            raise GateError(f"{both} Gather it in one of them, and rename or drop the other.")

        message = f"The history of {self.model.label} has moved from {old.label} to {table.label}. A view is left at the old name."
        entry, last = self._entry(message), publication_of(self.session.store, self.model.id)
        assert last
        moved = replace(last, run_id=entry.run_id, relation=table.sql, action="rollback" if last.action == "rollback" else "move")
        self._drop_old_next_version()
        handover_for(self.strategy).move(old, table, self._status_move(old), Record(entry), moved)
        return message

    def seal(self, take_over: bool) -> str:
        engine, model, table = self.engine, self.model, self.table
        ownership = self.strategy.ownership(model, table)
        if ownership == "ours":
            raise GateError(f"{table.label} is already the published table of {model.label}. There is nothing to adopt.")
        if ownership == "other_ledger" and not take_over:
            raise GateError(f"{table.label} belongs to another target's ledger. If this target is to own it from now on, pass --take-over.")
        if ownership in ("none", "view", "placeholder") or self._is_old_candidate():
            raise GateError(f"There is nothing to adopt: {table.label} is not a table with history.")

        inherit_erasures(self.session.store, model, table)
        columns, zone = engine.dialect.columns_of(table), self.session.project.clock.window.zone
        message = f"The {engine.count(table):,} rows of {table.label} are the published history of {model.label}."
        entry = self._entry(message)
        days = dict.fromkeys(self._days(columns), entry.decided_at)
        update = status.StatusUpdate([self._status_beside(table)], self.product, days, "adopt", message)
        adopted = Publication(entry.run_id, model.id, table.sql, "adopt", entry.run_id, 0, columns=tuple(names_of(columns)))
        handover_for(self.strategy).seal(model, table, zone, Record(entry, status=update if days else None), adopted)
        return message

    def _holds_rows_of_its_own(self) -> bool:
        is_table = self.engine.dialect.relation_at(self.table).kind == "table"
        return is_table and self.engine.has_rows(self.table) and not self._is_old_candidate()

    def _is_old_candidate(self) -> bool:
        return not self.engine.seal_on(self.table) and self.engine.dialect.is_old_candidate(self.model)

    def _drop_old_next_version(self) -> None:
        """It has the old alias. The next build makes one under the new."""
        dialect = self.engine.dialect
        view = dialect.call("next_version_in", dialect.call("stamp_of", dialect.call("node_of", self.model.id)))
        if view and str(view) != str(self.model.node.next_version):
            self.engine.drop_view(table_of(view))

    def _status_move(self, old: Table) -> StatusMove | None:
        """`gate_status` is beside the published tables."""
        source, destination = self._status_beside(old), self._status_beside(self.table)
        if source == destination or not self.engine.exists(source):
            return None
        others = [(model, publish) for model, publish in self.session.project.product(self.product).published if model != self.model]
        places = [self.engine.dialect.history_elsewhere(model) or publish.table for model, publish in others]
        return StatusMove(self.product, source, destination, keep_source=source in map(self._status_beside, places))

    def _status_beside(self, table: Table) -> Table:
        return self.engine.dialect.table(table.database, table.schema, "gate_status")

    def _entry(self, message: str) -> runs.Entry:
        return runs.Entry(runs.next_run_id(self.session.store), None, self.product, "adopt", real_now(), None, None, message)

    def _days(self, columns: list[Column]) -> list[date | None]:
        name, dialect = self.publish.column, self.engine.dialect
        if name is None:
            return [] if has_window(self.session.store, self.session.project.product(self.product)) else [None]
        dated = [column for column in columns if column.name.lower() == name.lower()]
        if not dated or dated[0].kind not in dialect.call("time_kinds"):
            raise GateError(f"The table has no date or time column `{name}`, which `gate_publish` needs. Nothing was changed.")
        return [*days_in(self.engine, self.table, dated[0], self.session.project.clock.window.zone)]
