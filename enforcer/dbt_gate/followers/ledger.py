"""`gate_followers`: which need a build. It outlasts a hold, a retry and a kill."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from dbt_gate.dbt.artifacts import Invocation, results_of
from dbt_gate.dbt.selection import left_out_by
from dbt_gate.facts.graph import Graph
from dbt_gate.facts.stored import decoded
from dbt_gate.facts.window import moment, real_now
from dbt_gate.followers.stale import FollowerState, SeenInRuns, TableState, state_after
from dbt_gate.followers.with_dbt import built_lately
from dbt_gate.ledger.evidence import read_stamps
from dbt_gate.ledger.publications import current_publications
from dbt_gate.ledger.store import Store
from dbt_gate.publish.strategy import Strategy
from dbt_gate.session import Session


def read_follower_states(store: Store) -> dict[str, FollowerState]:
    place = store.table("gate_followers").label
    return {node: decoded(FollowerState, text, place) for node, text in store.select("gate_followers", "node_id, debt")}


def write_follower_states(store: Store, states: Mapping[str, FollowerState]) -> None:
    store.replace_by_node("gate_followers", "debt", states)


def mark_stale(store: Store, nodes: Iterable[str]) -> None:
    """Record that these must be built again from now on."""
    if wanted := sorted(nodes):
        states, now = read_follower_states(store), real_now()
        write_follower_states(store, {node: replace(states.get(node, FollowerState()), owed_since=now) for node in wanted})


def table_states(session: Session, ids: Iterable[str]) -> dict[str, TableState]:
    store, models = session.store, [session.project.model(id) for id in sorted(ids)]
    stamps = read_stamps(store.engine, models)
    publications = current_publications(store, [model.id for model in models])
    run_ids = store.engine.literals({publication.run_id for publication in publications.values()})
    decided_at = dict(store.select("runs", "run_id, decided_at", f"where run_id in ({run_ids})"))
    made = read_follower_states(store) if any(not model.node.published for model in models) else {}

    states = {}
    for model in models:
        stamp, publication = stamps[model.id].real if model.id in stamps else None, publications.get(model.id)
        if model.node.published:
            changed_at = decided_at.get(publication.run_id) if publication else None
            is_pending = stamp and stamp.candidate == str(model.candidate) and stamp.is_pending(publication)
        else:
            changed_at = made.get(at_own_name(model.id), FollowerState()).built_at
            is_pending = stamp and stamp.is_view_to_make(changed_at)
        state = TableState(changed_at=changed_at and moment(changed_at))
        if stamp and stamp.publish and is_pending:
            state = replace(state, pending_since=stamp.started_at, selected_followers=stamp.publish.followers)
        states[model.id] = state
    return states


def note_followers(session: Session, runs: Sequence[Invocation], record: bool) -> dict[str, FollowerState]:
    """Give each follower's state as these runs leave it. To `record` them, call it under the ledger's lock."""
    project, graph = session.project, session.project.graph
    stored = {node: state for node, state in read_follower_states(session.store).items() if node in graph.nodes}
    nodes = buildable(graph, graph.followers | graph.late | stored.keys())
    if not nodes:
        return {}

    above = {node: graph.awaited_by(node) for node in nodes}
    tables_now = table_states(session, {table for tables in above.values() for table in tables})
    whole_runs = [run for run in runs if not run.trial and run.args.get("target", project.target) == project.target]
    results, _ = results_of(whole_runs, graph, project.target)
    left_out_at = {node: run.started_at for run in whole_runs for node in left_out_by(run, graph)}
    full_refresh = any(run.args.get("full_refresh") for run in whole_runs)
    built_at = built_lately(project)

    states = {}
    for node in nodes:
        seen = SeenInRuns(results.get(node), left_out_at.get(node), built_at.get(node), full_refresh)
        states[node] = state_after(graph.nodes[node], stored.get(node, FollowerState()), seen, [tables_now[table] for table in above[node]])
    if record:
        write_follower_states(session.store, {node: state for node, state in states.items() if state != stored.get(node, FollowerState())})
    return states


def mark_cleared_views_stale(strategy: Strategy, graph: Graph) -> None:
    """Call it in the transaction that cleared them."""
    labels = map(str.lower, strategy.cleared_views)
    views = [graph.nodes[graph.views[label]] for label in labels if label in graph.views]
    mark_stale(strategy.store, [at_own_name(view.id) if view.staged_view else view.id for view in views])
    strategy.cleared_views.clear()


def at_own_name(view: str) -> str:
    """Under this name the ledger keeps account of a view that the enforcer makes, and dbt does not."""
    return f"{view}/at_own_name"


def buildable(graph: Graph, ids: Iterable[str]) -> set[str]:
    return {id for id in ids if graph.nodes[id].materialized != "ephemeral"}
