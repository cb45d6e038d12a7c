"""Make a table that dbt_gate did not publish a model's published history."""

from datetime import date

from dbt_gate.errors import GateError
from dbt_gate.facts import Json
from dbt_gate.facts.product import Publish
from dbt_gate.facts.publication import Publication
from dbt_gate.facts.tables import Column, names_of
from dbt_gate.facts.window import real_now
from dbt_gate.ledger import runs
from dbt_gate.ledger.status import StatusUpdate
from dbt_gate.publish.in_place import InPlace
from dbt_gate.publish.strategy import Record
from dbt_gate.session import Session
from dbt_gate.warehouse.transactional import TransactionalEngine


def adopt(session: Session, name: str, take_over: bool) -> Json:
    project, engine, store = session.project, session.engine, session.store
    model = project.find(name)
    if not isinstance(engine, TransactionalEngine):
        raise GateError(f"`adopt` does not work on {engine.name}, and nothing was changed. See docs/engines.md.")
    if model.mistakes or not model.publish or not model.node.product:
        raise GateError(" ".join(model.mistakes) or f"{model.label} is not published. Make it gated, with `gate_publish`, first.")

    strategy, table, old = InPlace(store), model.publish.table, project.own_table(model.id)
    with store.locked():
        ownership = strategy.ownership(model, table)
        has_history = engine.exists(old) and project.dialect.call("may_hold_history", project.flat_node(model.id))
        if ownership == "other_ledger" and not take_over:
            raise GateError(f"{table.label} belongs to another target's ledger. If this target is to own it from now on, pass --take-over.")
        if ownership == "none" and not has_history:
            raise GateError(f"There is nothing to adopt: no table at {table.label}, and none at {old.label} that dbt_gate did not build.")
        if ownership != "none" and has_history and model.publish.mode != "replace":
            both = f"Both {old.label} and {table.label} could be the history of {model.label}."
            raise GateError(f"{both} Gather it in one of them, and rename or drop the other.")
        if ownership == "ours":
            raise GateError(f"{table.label} is already the published table of {model.label}. There is nothing to adopt.")

        source = old if ownership == "none" else table
        columns = engine.dialect.columns_of(source)
        if source == old:
            # A stamp from an earlier time as a gated model is not about these rows.
            engine.run(f"drop table if exists {project.dialect.gate_table('stamp', model)}")
            engine.hold_still([old])
            engine.create_owned(table, columns, strategy.seal_for(model))
            strategy.insert(table, columns, old)
        else:
            engine.set_seal(table, strategy.seal_for(model))

        run_id, rows, now = runs.next_run_id(store), engine.count(table), real_now()
        message = f"{table.label} has the {rows:,} rows of {source.label} as the published history of {model.label}."
        entry = runs.Entry(run_id, None, model.node.product, "adopt", now, None, None, message)
        days = dict.fromkeys(days_in(session, model.publish, columns), now)
        status = StatusUpdate([project.dialect.table(table.database, table.schema, "gate_status")], entry.product, days, "adopt", message)
        record = Record(entry, status=status if days else None)
        strategy.write_status(record)
        strategy.write_ledger(record, [Publication(run_id, model.id, table.sql, "adopt", run_id, 0, columns=tuple(names_of(columns)))])
    return {"model": model.label, "table": table.label, "rows": rows, "message": message}


def days_in(session: Session, publish: Publish, columns: list[Column]) -> list[date | None]:
    if publish.column is None:
        return []
    dated = [column for column in columns if column.name.lower() == publish.column.lower()]
    if not dated or dated[0].kind not in session.project.dialect.call("time_kinds"):
        raise GateError(f"The table has no date or time column `{publish.column}`, which `gate_publish` needs. Nothing was changed.")
    day = session.project.dialect.day_of(dated[0], session.project.clock.window.zone)
    return [day for (day,) in session.engine.rows(f"select distinct {day} from {publish.table} where {dated[0].sql} is not null")]
