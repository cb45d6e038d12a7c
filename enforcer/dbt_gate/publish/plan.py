"""Plan a product's publish: a change set and its impact for each table."""

from dataclasses import dataclass

from dbt_gate.decide.guards import guard_objections
from dbt_gate.facts.evidence import Evidence
from dbt_gate.facts.impact import Impact
from dbt_gate.facts.product import Product
from dbt_gate.facts.publication import Publication
from dbt_gate.facts.tables import names_of
from dbt_gate.facts.verdict import Objection, Policy
from dbt_gate.facts.window import Window
from dbt_gate.publish.changes import ChangeSet
from dbt_gate.publish.measure import measure
from dbt_gate.publish.strategy import Strategy


@dataclass(frozen=True)
class Plan:
    changes: tuple[ChangeSet, ...] = ()
    impacts: tuple[Impact, ...] = ()
    objections: tuple[Objection, ...] = ()

    def unchanged(self, window: Window | None) -> bool:
        """A replay: no row differs from what readers have, ignored columns aside."""

        def replays(change: ChangeSet, impact: Impact) -> bool:
            same = change.previous and (change.previous.checksum, change.previous.window) == (impact.checksum, window)
            return not change.changes_table or bool(same and not change.schema and not impact.added and not impact.removed)

        return bool(self.changes) and all(map(replays, self.changes, self.impacts))

    def publications(self, run_id: int, evidence: Evidence, window: Window | None) -> list[tuple[ChangeSet, Publication]]:
        builds = tuple(sorted(stamp.build_id for stamp in evidence.stamps.values()))
        return [
            (change, publication(change, impact, run_id, builds, window)) for change, impact in zip(self.changes, self.impacts, strict=True)
        ]


def plan(strategy: Strategy, product: Product, evidence: Evidence, window: Window | None, policy: Policy) -> Plan:
    changes, impacts = [], []
    objections: list[Objection] = []
    for model, publish in product.published:
        ownership = strategy.ownership(model, publish.table)
        impact = Impact(model.label, publish.table.label, ownership)
        if ownership in ("ours", "none"):
            last = evidence.publications.get(model.id)
            previous = last if ownership == "ours" and last and last.relation == publish.table.sql else None
            changes.append(ChangeSet(strategy.store.engine, model, publish, evidence.stamps[model.id], previous, ownership == "ours"))
            impact = measure(changes[-1], with_totals=policy.dry_run)
        impacts.append(impact)
        objections += guard_objections(product, model, publish, impact, evidence, window, policy)
    return Plan(tuple(changes), tuple(impacts), tuple(objections))


def publication(change: ChangeSet, impact: Impact, run_id: int, builds: tuple[str, ...], window: Window | None) -> Publication:
    previous = change.previous
    version = previous.version if previous else 0
    reached = [previous.reaches] if previous and change.publish.mode != "replace" else []
    return Publication(
        run_id=run_id,
        model_id=change.model.id,
        relation=change.table.sql,
        action="publish",
        version=run_id if change.changes_table or not previous else version,
        previous_version=version,
        build_id=change.stamp.build_id,
        builds=builds,
        window=window,
        reaches=max(filter(None, [window.end.isoformat() if window else None, *reached]), default=None),
        columns=tuple(names_of(change.columns)),
        checksum=impact.checksum,
    )
