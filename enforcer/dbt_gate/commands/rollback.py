"""Take back a product's last publish."""

from collections.abc import Callable
from dataclasses import replace
from datetime import date, timedelta

from dbt_gate.commands.followers import Due, follow, labels_of, name_followers
from dbt_gate.dbt.followers import command_for
from dbt_gate.dbt.project import Project
from dbt_gate.decide.followers import owed_among
from dbt_gate.errors import GateError
from dbt_gate.facts import Json
from dbt_gate.facts.followers import Followers
from dbt_gate.facts.product import Product
from dbt_gate.facts.publication import Publication
from dbt_gate.facts.window import moment, real_now
from dbt_gate.following import buildable, owe_cleared_views
from dbt_gate.ledger import runs
from dbt_gate.ledger.evidence import read_stamps
from dbt_gate.ledger.followers import owe, read_debts
from dbt_gate.ledger.publications import publication_of, publications_in
from dbt_gate.ledger.status import StatusUpdate, days_of, status_tables
from dbt_gate.publish import strategy_for
from dbt_gate.publish.strategy import Record, Reversal, Strategy
from dbt_gate.queue.intake import take_back
from dbt_gate.queue.upkeep import tables_of
from dbt_gate.session import Session, check_setup, connected


def rollback(
    project: Project, name: str, reason: str, *, with_followers: bool, lock_timeout: timedelta, progress: Callable[[str], None]
) -> tuple[Json, Followers]:
    graph = project.graph
    with connected(project, lock_timeout) as session:
        check_setup(session)
        result, incremental = _take_back(session, name, reason)
        debts = read_debts(session.store)
    # They hold rows that are gone, so they do not wait for another product that they also read.
    own = graph.scopes[name].own
    below = {node for node in owed_among(debts) & graph.nodes.keys() if graph.published_above(node) & own}
    due = Due({node for node in below if not graph.nodes[node].incremental}, debts=debts)
    followers = follow(project, due, None, lock_timeout, progress)[0] if due.ready and with_followers else name_followers(project, due)
    if incremental:
        command = command_for(project, [f"{graph.nodes[node].selector}+" for node in incremental], full_refresh=True)
        followers = replace(followers, outdated=labels_of(graph, incremental), refresh_command=command)
    return result, followers


def _owe_followers(session: Session, reversals: list[Reversal]) -> set[str]:
    """Those that have been built hold what is taken back. Give the incremental ones, which only a full refresh can mend."""
    project, graph = session.project, session.project.graph
    followers = buildable(graph, graph.followers_of(each.model.id for each in reversals))
    tables = {project.own_table(node): node for node in followers if graph.nodes[node].materialized != "function"}
    built = {tables[table] for table in session.engine.existing(tables)}
    incremental = {node for node in built if graph.nodes[node].incremental}
    owe(session.store, built - incremental)
    return incremental


def _take_back(session: Session, name: str, reason: str) -> tuple[Json, set[str]]:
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
        incremental = _owe_followers(session, reversals)
        strategy.take_back(reversals, Record(entry, status=status))
        owe_cleared_views(strategy, product.graph)

    tables_changed = [each.table.label for each in reversals]
    return {
        "product": name,
        "decision": "rollback",
        "tables": tables_changed,
        "message": message,
        "rebuild": [product.rebuild_command(window)],
    }, incremental


def reversal(strategy: Strategy, product: Product, published: Publication, run_id: int) -> Reversal:
    model, current = product.models.get(published.model_id), publication_of(strategy.store, published.model_id)
    assert current
    if model is None or model.publish is None or model.publish.table.sql != current.relation:
        raise GateError(f"That publish wrote {current.relation}, which {product.name} no longer publishes. Restore its config first.")
    table = model.publish.table
    is_as_published = (current.version, current.build_id) == (published.version, published.build_id)
    if not is_as_published or strategy.ownership(model, table) != "ours":
        raise GateError(f"{table.label} has been replaced since that publish, so it cannot be taken back.")
    before = publication_of(strategy.store, model.id, before=published.run_id) if published.previous_version else None
    restored = replace(
        before or Publication(run_id, model.id, table.sql, "rollback", 0, 0, columns=published.columns),
        run_id=run_id,
        relation=table.sql,
        action="rollback",
        taken_back=None if before and before.build_id == published.build_id else published.build_id,
        grants=published.grants,
        undo=None,
    )
    return Reversal(model, table, published, restored, product.graph.views)
