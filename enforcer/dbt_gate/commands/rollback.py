"""Take back a product's last publish."""

from dataclasses import replace
from datetime import date

from dbt_gate.errors import GateError
from dbt_gate.facts import Json
from dbt_gate.facts.product import Product
from dbt_gate.facts.publication import Publication
from dbt_gate.facts.window import moment, real_now
from dbt_gate.ledger import runs
from dbt_gate.ledger.evidence import read_stamps
from dbt_gate.ledger.publications import publication_of, publications_in
from dbt_gate.ledger.status import StatusUpdate, days_of, status_tables
from dbt_gate.publish import strategy_for
from dbt_gate.publish.strategy import Record, Reversal, Strategy
from dbt_gate.queue.intake import take_back
from dbt_gate.queue.upkeep import tables_of
from dbt_gate.session import Session


def rollback(session: Session, name: str, reason: str) -> Json:
    store, engine, product = session.store, session.engine, session.project.product(name)
    strategy = strategy_for(store)
    if strategy is None:
        raise GateError(f"Nothing is published on {engine.name}, so nothing can be rolled back. See docs/engines.md.")

    with store.locked():
        strategy.recover(name)
        last, undone = runs.newest(store, name, "publish"), runs.newest(store, name, "rollback")
        published = publications_in(store, last.run_id) if last else []
        if last is None or not published:
            raise GateError(f"{name} has published no table, so there is nothing to roll back.")
        if undone and undone.run_id > last.run_id:
            raise GateError(f"The last publish of {name} is already rolled back, and only its rows were kept. Backfill to go further.")

        run_id = runs.next_run_id(store)
        reversals = [reversal(strategy, product, publication, run_id) for publication in published]
        window = last.window
        before = {date.fromisoformat(day) if day else None: moment(at) for day, at in last.details["published_before"].items()}
        message = (
            f"The publish of {last.decided_at:%Y-%m-%d %H:%M} UTC{f' for {window}' if window else ''} is rolled back. "
            "Readers have what they had before it."
        )
        entry = runs.Entry(
            *(run_id, last.invocation_id, name, "rollback", real_now(), last.window_start, last.window_end, message),
            publish_id=last.publish_id,
            reason=reason,
        )
        status = StatusUpdate(status_tables(engine, product), name, {day: before.get(day) for day in days_of(window)}, "rollback", message)
        for tables in tables_of(engine, product, read_stamps(engine, product.gated)):
            take_back(tables, last.run_id)
        strategy.take_back(reversals, Record(entry, status=status))

    tables_changed = [each.table.label for each in reversals]
    return {
        "product": name,
        "decision": "rollback",
        "tables": tables_changed,
        "message": message,
        "rebuild": [product.rebuild_command(window)],
    }


def reversal(strategy: Strategy, product: Product, published: Publication, run_id: int) -> Reversal:
    model = product.models.get(published.model_id)
    if model is None or model.publish is None or model.publish.table.sql != published.relation:
        raise GateError(f"That publish wrote {published.relation}, which {product.name} no longer publishes. Restore its config first.")
    table = model.publish.table
    if publication_of(strategy.store, model.id) != published or strategy.ownership(model, table) != "ours":
        raise GateError(f"{table.label} has been replaced since that publish, so it cannot be taken back.")

    before = publication_of(strategy.store, model.id, before=published.run_id) if published.previous_version else None
    restored = replace(
        before or Publication(run_id, model.id, table.sql, "rollback", 0, 0, columns=published.columns),
        run_id=run_id,
        action="rollback",
        taken_back=None if before and before.build_id == published.build_id else published.build_id,
        grants=published.grants,
        undo=None,
    )
    return Reversal(model, table, published, restored)
