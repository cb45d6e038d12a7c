"""Would this publish break a promise to readers?"""

from collections.abc import Iterator

from dbt_gate.decide.windows import holds_one_window
from dbt_gate.facts.evidence import Evidence
from dbt_gate.facts.impact import Impact
from dbt_gate.facts.product import Model, Product, Publish
from dbt_gate.facts.verdict import Objection, Policy, hold
from dbt_gate.facts.window import Window

NOT_OURS = {
    "foreign": "was not published by dbt_gate. To make it this model's history: dbt-gate adopt {model}",
    "other_model": "was published by another model. To hand it over: dbt-gate adopt {model}",
    "unrecorded": "is not in the ledger, as when the gate's schema was dropped. To keep its history: dbt-gate adopt {model}, and rebuild.",
    "other_ledger": "belongs to another target's ledger. Give this target a schema of its own.",
}


def guard_objections(
    product: Product, model: Model, publish: Publish, impact: Impact, evidence: Evidence, window: Window | None, policy: Policy
) -> Iterator[Objection]:
    if impact.ownership in NOT_OURS:
        yield hold(f"{impact.table} {NOT_OURS[impact.ownership].format(model=model.label)}", rebuild=False)
        return
    yield from (hold(f"{model.label} {fault}") for fault in faults(product, model, publish, impact, evidence))
    for guard, harm in harms(product, model, publish, impact, evidence, window):
        if guard not in policy.allow:
            allow = f"dbt-gate enforce --product {product.name} --allow {guard} --reason TEXT"
            yield hold(f"{model.label} would {harm}. If that is meant: `{allow}`.", rebuild=False)


def faults(product: Product, model: Model, publish: Publish, impact: Impact, evidence: Evidence) -> Iterator[str]:
    """What no option can allow."""
    if evidence.stamps[model.id].counts.accepted == 0:
        on_the_way = product.graph.with_ancestors([model.id]) & evidence.stamps.keys()
        if quarantined := sum(evidence.stamps[node].counts.quarantined for node in on_the_way):
            yield f"is empty, after {quarantined:,} rows were quarantined on the way."
        elif not publish.allow_empty:
            yield "is empty. If that can be right, set `allow_empty: true` in its `gate_publish`."
    if impact.outside_window:
        yield f"has {impact.outside_window:,} rows whose {publish.column} is NULL or outside the window. Filter it with dbt_gate.in_window."
    if impact.unkeyed:
        yield f"has {impact.unkeyed:,} rows with a missing or repeated key, which `mode: {publish.mode}` cannot match."
    if impact.views_in_the_way:
        yield f"drops or retypes a column that these views read: {', '.join(impact.views_in_the_way)}. Change or drop them first."
    if impact.lossy:
        yield f"retypes a column to a type that cannot hold the values of {impact.lossy:,} published rows. Cast it to a wider type."


def harms(
    product: Product, model: Model, publish: Publish, impact: Impact, evidence: Evidence, window: Window | None
) -> Iterator[tuple[str, str]]:
    """What holds until someone allows it, by the guard's name."""
    shrunk = [(day, size) for day, size in impact.sizes.items() if size[0] - size[1] > publish.max_shrink * size[0]]
    if shrunk:
        day, (before, after) = shrunk[0]
        others = f" (and {len(shrunk) - 1} more days)" if len(shrunk) > 1 else ""
        yield (
            "shrink",
            f"shrink {day or impact.table} from {before:,} rows to {after:,}{others}, by more than max_shrink ({publish.max_shrink})",
        )
    if impact.rewritten:
        yield "rewrite", f"change or remove {impact.rewritten:,} published rows"
    if impact.moved:
        yield "rewrite", f"move {impact.moved:,} published keys in from days outside the window"

    publication = evidence.publications.get(model.id)
    reaches = publication.reaches if publication and impact.ownership == "ours" else None
    older = window is not None and reaches is not None and window.end.isoformat() < reaches
    if older and publish.mode in ("merge", "replace") and holds_one_window(model.id, product, evidence):
        yield "rewind", f"put {window} over a newer window"

    changes = [f"drop the column {name}" for name in impact.dropped_columns]
    changes += [f"retype {name} from {old} to {new}" for name, old, new in impact.retyped_columns]
    if changes:
        yield "schema-change", " and ".join(changes)
