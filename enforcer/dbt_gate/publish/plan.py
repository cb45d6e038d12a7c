"""Plan a product's publish: a change set and its impact for each table."""

from dataclasses import dataclass, field

from dbt_gate.decide.guards import Proposal, guard_objections, not_ours
from dbt_gate.decide.windows import holds_one_window
from dbt_gate.facts.evidence import Evidence
from dbt_gate.facts.impact import WRITABLE, Impact, Ownership
from dbt_gate.facts.product import Model, Product, Publish
from dbt_gate.facts.publication import Publication
from dbt_gate.facts.stamp import Stamp
from dbt_gate.facts.tables import names_of
from dbt_gate.facts.verdict import Objection, Policy, doubt
from dbt_gate.facts.window import Window
from dbt_gate.publish.changes import ChangeSet
from dbt_gate.publish.measure import measure
from dbt_gate.publish.preview import with_preview
from dbt_gate.publish.strategy import Strategy
from dbt_gate.publish.views import builds_in, is_redefined, views_built


@dataclass
class Plan:
    changes: list[tuple[ChangeSet, Impact]] = field(default_factory=list)
    #: For every table, those that stay as they are too.
    impacts: list[Impact] = field(default_factory=list)
    objections: list[Objection] = field(default_factory=list)
    #: The published views that have been built again, each with what has its name.
    views: list[tuple[Model, Ownership]] = field(default_factory=list)
    redefines_views: bool = False

    def unchanged(self, window: Window | None) -> bool:
        """A replay: no row differs from what readers have, ignored columns aside."""
        return bool(self.impacts) and not self.redefines_views and all(_replays(change, impact, window) for change, impact in self.changes)

    def publications(self, run_id: int, evidence: Evidence, window: Window | None) -> list[tuple[ChangeSet, Publication]]:
        builds = builds_in(evidence)
        return [(change, _publication(change, impact, run_id, builds, window)) for change, impact in self.changes]


def plan(strategy: Strategy, product: Product, evidence: Evidence, window: Window | None, policy: Policy) -> Plan:
    planned, beside = Plan(), {publish.table.label for _, publish in product.published}
    ownerships = strategy.ownerships({publish.table: model for model, publish in (*product.published, *product.views)})
    for model, publish in product.views:
        if not evidence.is_published(model.id):
            ownership = ownerships[publish.table]
            planned.views.append((model, ownership))
            planned.redefines_views |= is_redefined(model, evidence)
            if ownership in ("other_model", "other_ledger"):
                planned.objections.append(not_ours(product, model, Impact(model.label, publish.table.label, ownership)))

    replaced_views = [view.table for _, view in views_built(product, evidence)]
    replaced_views += [view.table for model, _ in planned.views for view in evidence.views[model.id].plan.views_read]
    for model, publish in product.published:
        stamp, last = evidence.stamps[model.id], evidence.publications.get(model.id)
        ownership = "placeholder" if _is_old_candidate(strategy, publish, stamp, ownerships[publish.table]) else ownerships[publish.table]
        impact = Impact(model.label, publish.table.label, ownership)
        if ownership == "ours" and last and last.build_id == stamp.build_id:
            # Only other models of the product were rebuilt. Adding this batch again would double it.
            planned.impacts.append(impact)
            continue
        if model.id in evidence.overwritten:
            planned.objections.append(doubt(f"{model.label} was last built by a dry run, and its table is not as it was published."))
            continue
        if ownership in WRITABLE:
            is_one_window = holds_one_window(model.id, product, evidence)
            change = ChangeSet(strategy.store.engine, model, publish, stamp, ownership, last, is_one_window, replaced_views)
            impact = measure(change, product.graph.rebuildable_views, beside)
            if policy.dry_run and impact.checksum:
                impact = with_preview(impact, change, product.graph)
            planned.changes.append((change, impact))
        planned.impacts.append(impact)
        planned.objections += guard_objections(Proposal(product, model, publish, impact, evidence, window), policy)
    return planned


def _is_old_candidate(strategy: Strategy, publish: Publish, stamp: Stamp, found: Ownership) -> bool:
    rows = stamp.plan.old_candidate_rows
    return found == "unclaimed" and rows is not None and strategy.store.engine.count(publish.table) == rows


def _replays(change: ChangeSet, impact: Impact, window: Window | None) -> bool:
    if not change.changes_table:
        return True
    previous = change.previous
    same_batch = previous is not None and previous.window == window and previous.checksum == impact.checksum
    return same_batch and not change.schema and not impact.added and not impact.removed and change.differs_in_ignored_alone


def _publication(change: ChangeSet, impact: Impact, run_id: int, builds: tuple[str, ...], window: Window | None) -> Publication:
    version = change.last.version if change.last else 0
    reached = [change.previous.reaches] if change.previous and not change.plan.whole else []
    return Publication(
        run_id=run_id,
        model_id=change.model.id,
        relation=change.table.sql,
        action="publish",
        version=run_id if change.changes_table else version,
        previous_version=version,
        build_id=change.stamp.build_id,
        builds=builds,
        window=window,
        reaches=max(filter(None, [window.end.isoformat() if window else None, *reached]), default=None),
        columns=tuple(names_of(change.columns)),
        checksum=impact.checksum,
        identity=change.identity,
        replayed=_replays(change, impact, window),
        starts_anew=change.previous is None,
        hooked=change.model.node.has_post_hooks or bool(change.previous and change.previous.hooked and not change.plan.whole),
        pointer=change.plan.pointer,
    )
