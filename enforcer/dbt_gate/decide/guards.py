"""Would this publish break a promise to readers?"""

import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal

from dbt_gate.decide.identity import identity_faults, identity_harms
from dbt_gate.decide.rebuilding import awaits_full_refresh, options_to_rebuild
from dbt_gate.decide.types import is_wider
from dbt_gate.decide.windows import holds_one_window, window_of
from dbt_gate.facts.evidence import Evidence
from dbt_gate.facts.impact import GUARDED, Impact
from dbt_gate.facts.product import Model, Product, Publish
from dbt_gate.facts.stamp import BuiltFor, Held, Stamp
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
        yield not_ours(product, proposal.model, impact)
        return
    if impact.has_history != proposal.stamp.plan.had_history and proposal.stamp.plan.mode != "replace":
        yield doubt(f"{impact.table} has {'gained' if impact.has_history else 'lost'} its rows since {label} was built.")
        return
    if impact.copy_is_stale:
        yield doubt(f"Someone has changed the rows of {impact.table} since {label} was built.")
        return
    for fault in (*_emptiness(proposal), *_lone_window(proposal), *faults(proposal.impact, proposal.stamp.plan)):
        yield hold(f"{label} {fault}")
    for guard, harm in _harms(proposal) if impact.ownership in GUARDED else ():
        yield from unless_allowed(guard, f"{label} would {harm}", product, proposal.evidence, policy)
    if "held-rows" not in policy.allow and not proposal.is_one_window:
        yield from _held_rows(proposal)


def not_ours(product: Product, model: Model, impact: Impact) -> Objection:
    why = NOT_OURS[impact.ownership].format(adopt=product.graph.command(f"adopt {model.label}"))
    return hold(f"{impact.table} {why}", rebuild=False)


def unless_allowed(guard: str, harm: str, product: Product, evidence: Evidence, policy: Policy) -> Iterator[Objection]:
    if guard not in policy.allow:
        yield hold(f"{harm}. If that is meant: `{allowing(guard, product, evidence)}`.", rebuild=False)


def allowing(guard: str, product: Product, evidence: Evidence) -> str:
    """The command that lifts a guard. A held batch with post-hooks has to be built again."""
    allow = _options_to_allow(guard, product)
    if product.has_post_hooks:
        return product.rebuild_command(window_of(product, evidence), [*options_to_rebuild(product, evidence), *allow])
    return product.graph.command(shlex.join(["enforce", *allow]))


def _options_to_allow(guard: str, product: Product) -> list[str]:
    return ["--product", product.name, "--allow", guard, "--reason", "TEXT"]


def _held_rows(proposal: Proposal) -> Iterator[Objection]:
    """Only a person can tell rows that a source no longer gives from rows that were deleted on purpose."""
    product, model, evidence, stamp = proposal.product, proposal.model, proposal.evidence, proposal.stamp
    held = stamp.held or Held()
    lacks_refresh = not stamp.plan.whole and awaits_full_refresh(model.id, product, evidence)
    if not (held.rows or lacks_refresh or held.periods):
        return
    if product.has_post_hooks:
        dropping = product.rebuild_command(proposal.window, _options_to_allow("held-rows", product))
    else:
        dropping = allowing("held-rows", product, evidence)
    if held.rows:
        by = "" if held.keyed else " It has no key, so they were looked for by their values."
        keeping = product.rebuild_command(proposal.window, ["--keep-held-rows"])
        lost = f"{model.label} would lose {held.rows:,} rows of an unpublished batch, which neither tonight's input nor its table has."
        yield hold(f"{lost}{by} To have them judged again: `{keeping}`. To drop them: `{dropping}`.", rebuild=False)
    if lacks_refresh:
        yield hold(f"{model.label} was given a --full-refresh that was never published. To go on without it: `{dropping}`.")
    if held.periods:
        span = f"{held.periods.start} to {held.periods.end}"
        yield hold(
            f"{model.label} built periods from {span} that were never published, and this run lacks them. To do without: `{dropping}`."
        )


def _emptiness(proposal: Proposal) -> Iterator[str]:
    stamp, stamps = proposal.stamp, proposal.evidence.stamps
    if stamp.counts.accepted:
        return
    # To dbt, a model without rows is nothing special.
    on_the_way = {proposal.model.id} if stamp.plan.is_as_dbt else proposal.product.graph.with_ancestors([proposal.model.id])
    quarantined = sum(stamps[node].counts.quarantined for node in on_the_way & stamps.keys())
    allowed = stamp.plan.is_as_dbt if proposal.publish.allow_empty is None else proposal.publish.allow_empty
    if quarantined:
        yield f"is empty, after {quarantined:,} rows were quarantined on the way."
    elif not allowed:
        yield "is empty. If that can be right, set `allow_empty: true` in its `gate_publish`."


def _lone_window(proposal: Proposal) -> Iterator[str]:
    """Faults of a model whose ancestor has a window. The build finds these itself where the window is in the model's own SQL."""
    plan = proposal.stamp.plan
    if _says_only_gated(plan) and proposal.is_one_window:
        yield "is built from one window, so it must say how that joins the table. Write a `mode` in its `gate_publish`."
    elif plan.full_refresh and plan.mode != "replace" and proposal.is_one_window:
        backfill = proposal.product.graph.command(f"backfill {proposal.product.name} --from DAY --to DAY")
        yield f"is built from one window, so --full-refresh would leave readers that window alone. Rebuild its days with `{backfill}`."


def _says_only_gated(plan: BuiltFor) -> bool:
    """Whether it is `materialized: gated` with no mode. It is replaced each night, though its table may be meant as history."""
    return plan.materialized == "gated" and not plan.has_mode


def faults(impact: Impact, plan: BuiltFor) -> Iterator[str]:
    """What no option can allow."""
    if impact.outside_window:
        yield f"has {impact.outside_window:,} rows whose {plan.column} is NULL or outside the window. Filter it with dbt_gate.in_window."
    if impact.unkeyed:
        yield f"has {impact.unkeyed:,} rows with a missing or repeated key, which `mode: {plan.mode}` cannot match."
    if impact.repeated:
        yield f"has {impact.repeated:,} rows that share their grain's key once dbt's strategy has run. Have it replace rows by that key."
    if impact.views_in_the_way:
        yield f"drops, moves or retypes a column that these views read: {', '.join(impact.views_in_the_way)}. Change or drop them first."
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
    has_fixed_columns = publish.on_schema_change == "fail" and not plan.is_as_dbt
    changes = [f"add the column {name}" for name in impact.new_columns if has_fixed_columns]
    changes += [f"drop the column {name}" for name in impact.dropped_columns]
    changes += [f"retype {name} from {old} to {new}" for name, old, new in impact.retyped_columns if not is_wider(old, new)]
    if impact.renamed_from and impact.identity:
        changes.append(f"fill {impact.identity.column} from {impact.renamed_from} in its published rows")
    if changes and not plan.contracted:
        yield "schema-change", " and ".join(changes)


def _shrinking(proposal: Proposal) -> str | None:
    plan, impact = proposal.stamp.plan, proposal.impact
    may_be_history = impact.ownership == "unclaimed" and _says_only_gated(plan)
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
