"""Models through which the rows of a held batch can reach people."""

from collections import defaultdict
from collections.abc import Set

from dbt_gate.facts import Json
from dbt_gate.facts.graph import Graph, reachable


def leaks(graph: Graph, published: Set[str], harmless: Set[tuple[str, str]]) -> list[Json]:
    """`harmless` are the pairs of a model and a parent whose candidate it does not read."""
    guarded = graph.with_ancestors(published)

    def below(parent: str) -> list[str]:
        """A gated model on the way to a published table is the next candidate, and answers for its own readers."""
        children = (child for child in graph.children.get(parent, ()) if (child, parent) not in harmless)
        return [child for child in children if not (child in guarded and graph.nodes[child].gated)]

    candidates = defaultdict(list)
    for node in graph.nodes.values():
        for reader in reachable([node.id], below) - guarded - {node.id} if node.gated else ():
            if graph.nodes[reader].materialized != "ephemeral":
                candidates[graph.nodes[reader].label].append(node.label)
    return [{"model": model, "reads": sorted(reads)} for model, reads in sorted(candidates.items())]
