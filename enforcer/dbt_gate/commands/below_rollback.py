"""What a rollback leaves in the products below, and the commands that mend them."""

from collections.abc import Mapping, Sequence
from graphlib import CycleError, TopologicalSorter

from dbt_gate.enforce.way_out import rebuild_of
from dbt_gate.facts import Json
from dbt_gate.facts.product import Product
from dbt_gate.ledger import runs
from dbt_gate.ledger.undo import way_back
from dbt_gate.session import Session


def built_on(session: Session, product: Product, changed_by: Mapping[str, int]) -> dict[str, Json]:
    """By product, those above first. `changed_by` has each model that goes back, with the first run that changed it."""
    graph, found = product.graph, {}
    for name in _in_reading_order(graph.products_read):
        ancestors = graph.with_ancestors(graph.scopes[name].own)
        read = {node: run_id for node, run_id in changed_by.items() if node in ancestors}
        if name != product.name and read and (since := runs.standing_publishes(session.store, name, f"run_id > {min(read.values())}")):
            found[name] = _mending(session, session.project.product(name), graph.with_descendants(read, graph.nodes.keys()), since)
    return found


def _in_reading_order(reads: Mapping[str, set[str]]) -> list[str]:
    try:
        return list(TopologicalSorter(reads).static_order())
    except CycleError:
        return list(reads)


def _mending(session: Session, product: Product, below: set[str], since: Sequence[runs.Entry]) -> Json:
    """The commands that correct a product below. A rebuild does for a replaced table or day. History needs a rollback or a full refresh."""
    graph = product.graph
    modes = {model.id: publish.mode for model, publish in product.published if model.id in below}
    keeping = [graph.nodes[node] for node, mode in modes.items() if mode in ("merge", "append")]
    by_day = any(mode != "replace" for mode in modes.values()) and any(entry.window for entry in since)
    windows = [entry.window for entry in reversed(since)] if by_day else [since[0].window]
    commands = [rebuild_of(session, product, window) for window in dict.fromkeys(windows)]

    before = next((entry for entry in way_back(session.store, product).restorable if entry.run_id < since[-1].run_id), None)
    can_start_again = all(node.refreshes and not node.calls_in_window for node in keeping)
    if keeping and can_start_again:
        selected = below & (product.scope.required - graph.with_ancestors(_tables_read(product)) | graph.followers_of(modes))
        commands = [product.command(["build", "--select", *sorted(graph.nodes[node].selector for node in selected), "--full-refresh"])]
    elif keeping and before:
        commands.insert(0, product.command(["rollback", product.name, "--to", str(before.run_id), "--reason", "TEXT"]))
    return {
        "runs": [entry.run_id for entry in since],
        "whole": [node.label for node in keeping] if can_start_again else [],
        "by_day": by_day and not (keeping and can_start_again),
        "commands": commands,
    }


def _tables_read(product: Product) -> set[str]:
    """The published models of other products."""
    return {node for node in product.scope.lineage - product.scope.own if product.graph.nodes[node].published}
