"""Would this publish break a promise to readers?"""

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal

from dbt_gate.decide.identity import identity_faults, identity_harms
from dbt_gate.decide.windows import holds_one_window
from dbt_gate.facts.evidence import Evidence
from dbt_gate.facts.impact import GUARDED, Impact
from dbt_gate.facts.product import Model, Product, Publish
from dbt_gate.facts.stamp import BuiltFor, Stamp
from dbt_gate.facts.verdict import Objection, Policy, doubt, hold
from dbt_gate.facts.window import Window

NOT_OURS = {
    "other_model": "was published by another model. To hand it over: {adopt}",
    "unrecorded": "is not in the ledger, as when the gate's schema was dropped. To keep its history, run this and rebuild: {adopt}",
    "other_ledger": "belongs to another target's ledger. Give this target a schema of its own.",
    "filtered": "hides rows from this role by row-level security. Give the role a policy `using (true)`, or `bypassrls`, and rebuild.",
}


@dataclass(frozen=True)
class Proposal:
    """One table's part in a publish."""

    product: Product
    model: Model
    publish: Publish
    impact: Impact
    evidence: Evidence
    window: Window | None

    @property
    def stamp(self) -> Stamp:
        return self.evidence.stamps[self.model.id]

    @property
    def is_one_window(self) -> bool:
        return holds_one_window(self.model.id, self.product, self.evidence)


def guard_objections(proposal: Proposal, policy: Policy) -> Iterator[Objection]:
    product, label, impact = proposal.product, proposal.model.label, proposal.impact
    if impact.ownership in NOT_OURS:
        why = NOT_OURS[impact.ownership].format(adopt=product.graph.command(f"adopt {label}"))
        yield hold(f"{impact.table} {why}", rebuild=False)
        return
    if impact.has_history != proposal.stamp.plan.had_history and proposal.stamp.plan.mode != "replace":
        yield doubt(f"{impact.table} has {'gained' if impact.has_history else 'lost'} its rows since {label} was built.")
        return
    for fault in (*_emptiness(proposal), *_lone_window(proposal), *faults(proposal.impact, proposal.stamp.plan)):
        yield hold(f"{label} {fault}")
    for guard, harm in _harms(proposal) if impact.ownership in GUARDED else ():
        yield from unless_allowed(guard, f"{label} would {harm}", product, policy)


def unless_allowed(guard: str, harm: str, product: Product, policy: Policy) -> Iterator[Objection]:
    if guard not in policy.allow:
        allow = product.graph.command(f"enforce --product {product.name} --allow {guard} --reason TEXT")
        yield hold(f"{harm}. If that is meant: `{allow}`.", rebuild=False)


def _emptiness(proposal: Proposal) -> Iterator[str]:
    stamp, stamps = proposal.stamp, proposal.evidence.stamps
    if stamp.counts.accepted:
        return
    # To dbt, a night without new rows is an ordinary night of an incremental model.
    is_increment = stamp.plan.inferred and not stamp.plan.whole
    on_the_way = {proposal.model.id} if is_increment else proposal.product.graph.with_ancestors([proposal.model.id])
    quarantined = sum(stamps[node].counts.quarantined for node in on_the_way & stamps.keys())
    allowed = is_increment if proposal.publish.allow_empty is None else proposal.publish.allow_empty
    if quarantined:
        yield f"is empty, after {quarantined:,} rows were quarantined on the way."
    elif not allowed:
        yield "is empty. If that can be right, set `allow_empty: true` in its `gate_publish`."


def _lone_window(proposal: Proposal) -> Iterator[str]:
    """The build refuses these where the window is in the model's own SQL. Here it is an ancestor's."""
    plan = proposal.stamp.plan
    if plan.mode == "replace" and plan.inferred and proposal.is_one_window:
        yield "is built from one window, so it must say how that joins the table. Write a `mode` in its `gate_publish`."
    elif plan.full_refresh and plan.mode != "replace" and proposal.is_one_window:
        backfill = proposal.product.graph.command(f"backfill {proposal.product.name} --from DAY --to DAY")
        yield f"is built from one window, so --full-refresh would leave readers that window alone. Rebuild its days with `{backfill}`."


def faults(impact: Impact, plan: BuiltFor) -> Iterator[str]:
    """What no option can allow."""
    if impact.outside_window:
        yield f"has {impact.outside_window:,} rows whose {plan.column} is NULL or outside the window. Filter it with dbt_gate.in_window."
    if impact.unkeyed:
        yield f"has {impact.unkeyed:,} rows with a missing or repeated key, which `mode: {plan.mode}` cannot match."
    if impact.views_in_the_way:
        yield f"drops or retypes a column that these views read: {', '.join(impact.views_in_the_way)}. Change or drop them first."
    if impact.lossy:
        yield f"retypes a column to a type that cannot hold the values of {impact.lossy:,} published rows. Cast it to a wider type."
    for table, count in impact.orphans.items():
        yield orphaning(table, count)
    yield from identity_faults(impact)


def orphaning(table: str, count: int | None) -> str:
    rows = f"rows of {table} may refer to (this role cannot read it)" if count is None else f"{count:,} rows of {table} refer to"
    return f"removes rows that {rows}. Remove or repoint those first, or drop their foreign key."


def _harms(proposal: Proposal) -> Iterator[tuple[str, str]]:
    """What holds until someone allows it, by the guard's name."""
    impact = proposal.impact
    if shrinking := _shrinking(proposal):
        yield "shrink", shrinking
    if impact.rewritten:
        yield "rewrite", f"change or remove {impact.rewritten:,} published rows"
    if impact.moved:
        origin = "days outside the window" if proposal.stamp.plan.mode == "window" else "rows that its batch does not replace"
        yield "rewrite", f"move {impact.moved:,} published keys in from {origin}"
    if _rewinds(proposal):
        yield "rewind", f"put {proposal.window} over a newer window"
    last = proposal.evidence.publications.get(proposal.model.id) if impact.ownership == "ours" else None
    yield from identity_harms(impact, last, proposal.stamp.plan.whole)
    yield from column_harms(impact, proposal.publish, proposal.stamp.plan)


def column_harms(impact: Impact, publish: Publish, plan: BuiltFor) -> Iterator[tuple[str, str]]:
    """An enforced contract lists every column and type, so whoever changed it has said that the change is meant."""
    changes = [f"add the column {name}" for name in impact.new_columns if publish.fixed_columns]
    changes += [f"drop the column {name}" for name in impact.dropped_columns]
    changes += [f"retype {name} from {old} to {new}" for name, old, new in impact.retyped_columns]
    if impact.renamed_from and impact.identity:
        changes.append(f"fill {impact.identity.column} from {impact.renamed_from} in its published rows")
    if changes and not plan.contracted:
        yield "schema-change", " and ".join(changes)


def _shrinking(proposal: Proposal) -> str | None:
    plan, impact = proposal.stamp.plan, proposal.impact
    may_be_history = impact.ownership == "unclaimed" and plan.inferred and plan.mode == "replace"
    limit = Decimal(0) if may_be_history else proposal.publish.max_shrink
    shrunk = [(day, before, after) for day, (before, after) in impact.sizes.items() if before - after > limit * before]
    if not shrunk:
        return None
    day, before, after = shrunk[0]
    others = f" (and {len(shrunk) - 1} more days)" if len(shrunk) > 1 else ""
    why = "as it takes the table over, and those rows may be history" if may_be_history else f"by more than max_shrink ({limit})"
    return f"shrink {day or impact.table} from {before:,} rows to {after:,}{others}, {why}"


def _rewinds(proposal: Proposal) -> bool:
    publication = proposal.evidence.publications.get(proposal.model.id)
    if proposal.window is None or publication is None or publication.reaches is None or proposal.impact.ownership != "ours":
        return False
    is_older = proposal.window.end.isoformat() < publication.reaches
    return is_older and proposal.stamp.plan.mode in ("merge", "replace") and proposal.is_one_window
