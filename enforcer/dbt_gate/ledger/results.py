"""`results`: the newest dbt result of each node, so that a later invocation can finish what an earlier one began."""

import json
from collections.abc import Iterable, Mapping

from dbt_gate.facts.evidence import FORMAT, Result
from dbt_gate.facts.window import moment
from dbt_gate.ledger.store import Store


def recorded_results(store: Store, nodes: Iterable[str]) -> dict[str, Result]:
    rows = store.select("results", "node_id, result", f"where node_id in ({store.engine.literals(nodes)})")
    return {node: decoded(text) for node, text in rows}


def merged_results(store: Store, given: Mapping[str, Result], nodes: Iterable[str]) -> dict[str, Result]:
    wanted = set(nodes)
    recorded = recorded_results(store, wanted)
    # The recorded copy goes first: of two copies of one result, it knows how the test was defined at the time.
    return recorded | {node: recorded.get(node, given[node]).merged(given[node]) for node in wanted & given.keys()}


def record_results(store: Store, given: Mapping[str, Result], nodes: Iterable[str]) -> None:
    merged = merged_results(store, given, given.keys() & nodes)
    if merged:
        store.create()
        rows = [{"format": FORMAT, "node_id": node, "result": vars(result)} for node, result in merged.items()]
        store.engine.replace_rows(store.table("results"), f"node_id in ({store.engine.literals(merged)})", rows)


def decoded(text: str) -> Result:
    values = json.loads(text)
    values |= {name: moment(values[name]) for name in ("started_at", "finished_at")}
    values |= {name: tuple(values[name]) for name in ("mistakes", "marks")}
    failure = values["last_failure"]
    return Result(**values | {"last_failure": failure and (moment(failure[0]), failure[1])})
