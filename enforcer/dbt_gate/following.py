"""Keep the ledger's account of followers: which are owed a build, and which can have it."""

from collections.abc import Iterable, Sequence, Set

from dbt_gate.dbt.artifacts import Invocation, results_of
from dbt_gate.dbt.followers import built_lately
from dbt_gate.dbt.selection import left_out_by
from dbt_gate.decide.followers import Sighting, debt_after
from dbt_gate.facts.followers import Debt, TableState
from dbt_gate.facts.graph import Graph
from dbt_gate.ledger.followers import owe, read_debts, table_states, write_debts
from dbt_gate.publish.strategy import Strategy
from dbt_gate.session import Session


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
