"""`results`: the newest dbt result of each node, so that a later invocation can finish what an earlier one began."""

from collections.abc import Iterable, Mapping

from dbt_gate.facts.evidence import Result
from dbt_gate.facts.stored import decoded
from dbt_gate.ledger.store import Store


def recorded_results(store: Store, nodes: Iterable[str]) -> dict[str, Result]:
    rows = store.select("results", "node_id, result", f"where node_id in ({store.engine.literals(nodes)})")
    return {node: decoded(Result, text, store.table("results").label) for node, text in rows}


def merged_results(store: Store, given: Mapping[str, Result], nodes: Iterable[str]) -> dict[str, Result]:
    wanted = set(nodes)
    recorded = recorded_results(store, wanted)
    # The recorded copy goes first: of two copies of one result, it knows how the test was defined at the time.
    return recorded | {node: recorded.get(node, given[node]).merged(given[node]) for node in wanted & given.keys()}


def record_results(store: Store, given: Mapping[str, Result], nodes: Iterable[str]) -> None:
    store.replace_by_node("results", "result", merged_results(store, given, given.keys() & nodes))
