"""`gate_followers`: which need a build. It outlasts a hold, a retry and a kill."""

from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import replace

from dbt_gate.dbt.artifacts import Invocation, results_of
from dbt_gate.dbt.selection import left_out_by
from dbt_gate.facts.graph import Graph
from dbt_gate.facts.product import Model
from dbt_gate.facts.stored import FORMAT, decoded, encoded
from dbt_gate.facts.window import moment, real_now
from dbt_gate.followers.stale import Debt, Sighting, TableState, debt_after
from dbt_gate.followers.with_dbt import built_lately
from dbt_gate.ledger.evidence import read_stamps
from dbt_gate.ledger.publications import current_publications
from dbt_gate.ledger.store import Store
from dbt_gate.publish.strategy import Strategy
from dbt_gate.session import Session


def read_debts(store: Store) -> dict[str, Debt]:
    place = store.table("gate_followers").label
    return {node: decoded(Debt, text, place) for node, text in store.select("gate_followers", "node_id, debt")}


def write_debts(store: Store, debts: Mapping[str, Debt]) -> None:
    if debts:
        store.create()
        rows = [{"format": FORMAT, "node_id": node, "debt": encoded(debt)} for node, debt in debts.items()]
        store.engine.replace_rows(store.table("gate_followers"), f"node_id in ({store.engine.literals(debts)})", rows)


def owe(store: Store, nodes: Iterable[str]) -> None:
    """Record that these must be built again from now on."""
    if wanted := sorted(nodes):
        debts, now = read_debts(store), real_now()
        write_debts(store, {node: replace(debts.get(node, Debt()), owed_since=now) for node in wanted})


def table_states(store: Store, models: Iterable[Model]) -> dict[str, TableState]:
    published = list(models)
    stamps = read_stamps(store.engine, published)
    publications = current_publications(store, [model.id for model in published])
    run_ids = store.engine.literals({publication.run_id for publication in publications.values()})
    decided_at = dict(store.select("runs", "run_id, decided_at", f"where run_id in ({run_ids})"))

    states = {}
    for model in published:
        stamp, publication = stamps[model.id].real if model.id in stamps else None, publications.get(model.id)
        changed_at = decided_at.get(publication.run_id) if publication else None
        state = TableState(changed_at=changed_at and moment(changed_at))
        if stamp and stamp.publish and stamp.candidate == str(model.candidate) and stamp.is_pending(publication):
            state = replace(state, pending_since=stamp.started_at, selected_followers=stamp.publish.followers)
        states[model.id] = state
    return states


def note_followers(session: Session, runs: Sequence[Invocation], record: bool) -> dict[str, Debt]:
    """Give every debt as these runs leave it. To `record` them, call it under the ledger's lock."""
    project, graph = session.project, session.project.graph
    stored = {node: debt for node, debt in read_debts(session.store).items() if node in graph.nodes}
    nodes = buildable(graph, graph.followers | graph.late | stored.keys())
    if not nodes:
        return {}

    above = {node: graph.awaited_by(node) for node in nodes}
    states = states_of(session, {table for tables in above.values() for table in tables})
    whole_runs = [run for run in runs if not run.trial and run.args.get("target", project.target) == project.target]
    results, _ = results_of(whole_runs, graph, project.target)
    left_out_at = {node: run.started_at for run in whole_runs for node in left_out_by(run, graph)}
    full_refresh = any(run.args.get("full_refresh") for run in whole_runs)
    built_at = built_lately(project)

    debts = {}
    for node in nodes:
        seen = Sighting(results.get(node), left_out_at.get(node), built_at.get(node), full_refresh)
        debts[node] = debt_after(graph.nodes[node], stored.get(node, Debt()), seen, [states[table] for table in above[node]])
    if record:
        write_debts(session.store, {node: debt for node, debt in debts.items() if debt != stored.get(node, Debt())})
    return debts


def states_of(session: Session, tables: Set[str]) -> dict[str, TableState]:
    return table_states(session.store, map(session.project.model, sorted(tables)))


def owe_cleared_views(strategy: Strategy, graph: Graph) -> None:
    """Call it in the transaction that cleared them."""
    labels = map(str.lower, strategy.cleared_views)
    views = [graph.nodes[graph.views[label]] for label in labels if label in graph.views]
    owe(strategy.store, [at_own_name(view.id) if view.staged_view else view.id for view in views])
    strategy.cleared_views.clear()


def at_own_name(view: str) -> str:
    """Under this name the ledger keeps account of a view that the enforcer makes, and dbt does not."""
    return f"{view}/at_own_name"


def buildable(graph: Graph, ids: Iterable[str]) -> set[str]:
    return {id for id in ids if graph.nodes[id].materialized != "ephemeral"}
