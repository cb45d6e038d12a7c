"""Which days is a verdict about?"""

from collections.abc import Iterator
from datetime import datetime

from dbt_gate.decide.builds import broken_result
from dbt_gate.facts.evidence import Evidence
from dbt_gate.facts.graph import reachable
from dbt_gate.facts.product import Product
from dbt_gate.facts.verdict import Objection, doubt
from dbt_gate.facts.window import Window


def windows_built(product: Product, evidence: Evidence) -> dict[str, tuple[datetime, Window]]:
    """For each model that uses a window: when it was built, and for which."""
    built = {node: (stamp.finished_at, stamp.window) for node, stamp in evidence.stamps.items() if stamp.reads_window}
    for node in product.scope.lineage - evidence.stamps.keys():
        result = evidence.results.get(node)
        if result is None or result.broke:
            continue
        # Only required tables need a result, so an old one of any other model may since have been overtaken unseen.
        needed = node in product.models and not product.graph.nodes[node].live
        trusted = needed or not evidence.last_published_at or result.finished_at > evidence.last_published_at
        if trusted and (window := next((mark.window for mark in result.marks if mark.window), None)):
            built[node] = result.finished_at, window
    return built


def window_objections(product: Product, evidence: Evidence) -> Iterator[Objection]:
    built = sorted(windows_built(product, evidence).items())
    labels = {window: product.graph.nodes[node].label for node, (_, window) in built}
    if len(labels) > 1:
        listed = ", ".join(f"{label} for {window} {window.zone}" for window, label in sorted(labels.items()))
        yield doubt(f"Its models were built for different windows: {listed}.")
    elif labels and evidence.names_window and evidence.window not in labels:
        ((window, label),) = labels.items()
        yield doubt(f"This run is for {evidence.window}, but {label} was last built for {window}.")


def window_of(product: Product, evidence: Evidence) -> Window | None:
    """The window of the newest build or, if the run broke before it built one, of the run."""
    built = windows_built(product, evidence).values()
    if not built and not product.declares_window:
        return None
    broken = [result for model in product.models.values() if (result := broken_result(model, evidence))]
    if not built or any(result.finished_at > max(built)[0] for result in broken):
        return evidence.window
    return max(built)[1]


def inherited_window(product: Product, evidence: Evidence) -> Window | None:
    """For a product that has none of its own: that of the product which it reads, unless the run names one."""
    window = window_of(product, evidence)
    return evidence.window if window and evidence.names_window else window


def holds_one_window(node: str, product: Product, evidence: Evidence) -> bool:
    """Whether a candidate's rows are one window's, and not all of history."""

    def batch_parents(child: str) -> set[str]:
        stamp = evidence.stamps.get(child)
        return set(product.graph.nodes[child].parents) - set(stamp.history_parents if stamp else ())

    return not reachable([node], batch_parents).isdisjoint(windows_built(product, evidence))
