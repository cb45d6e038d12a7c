"""The views that change with a product's publish or rollback: its flagged views, and its models' `latest_version_pointer`."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from dbt_gate.facts.evidence import Evidence
from dbt_gate.facts.graph import Graph
from dbt_gate.facts.impact import Ownership
from dbt_gate.facts.product import Model, Product
from dbt_gate.facts.publication import Publication
from dbt_gate.facts.tables import View
from dbt_gate.ledger.store import Store
from dbt_gate.ledger.undo import Published, restored_after
from dbt_gate.publish.strategy import ViewChange, Views
from dbt_gate.warehouse.base import Engine


def builds_in(evidence: Evidence) -> tuple[str, ...]:
    return tuple(sorted(stamp.build_id for stamp in evidence.stamps.values() if not stamp.publish))


def views_built(product: Product, evidence: Evidence) -> Iterator[tuple[Model, View]]:
    """The views of the builds that are still to be published, parents first."""
    stamps = evidence.all_stamps
    for model, _ in (*product.published, *product.views):
        if not evidence.is_published(model.id):
            plan = stamps[model.id].plan
            yield from ((model, view) for view in (plan.view, plan.pointer) if view)


def is_redefined(model: Model, evidence: Evidence) -> bool:
    last, plan = evidence.publications.get(model.id), evidence.views[model.id].plan
    return last is None or (last.view, last.views_read) != (plan.view, plan.views_read)


def views_to_publish(engine: Engine, product: Product, evidence: Evidence, owners: Sequence[tuple[Model, Ownership]], run_id: int) -> Views:
    ownerships = {model.id: ownership for model, ownership in owners}
    changes = []
    for model, view in views_built(product, evidence):
        is_own = model.publish is not None and view.table.label == model.publish.table.label
        publication = _publication(engine, product.graph, model, ownerships[model.id], evidence, run_id) if is_own else None
        changes.append(ViewChange(model, view, publication))
    return Views(changes, product.graph.rebuildable_views)


def _publication(engine: Engine, graph: Graph, model: Model, ownership: Ownership, evidence: Evidence, run_id: int) -> Publication:
    assert model.publish
    stamp, last = evidence.views[model.id], evidence.publications.get(model.id)
    version = last.version if last else 0
    is_first = last is None or last.view is None
    return Publication(
        run_id=run_id,
        model_id=model.id,
        relation=model.publish.table.sql,
        action="publish",
        version=run_id if is_redefined(model, evidence) else version,
        previous_version=version,
        build_id=stamp.build_id,
        builds=builds_in(evidence),
        grants=model.publish.table_config.grants,
        starts_anew=is_first,
        pointer=stamp.plan.pointer,
        view=stamp.plan.view,
        views_read=_still_between(graph, stamp.plan.views_read),
        view_before=engine.view_at(model.publish.table) if is_first and ownership == "view" else None,
        replaced_table=ownership not in ("none", "view", "placeholder"),
    )


def views_to_restore(store: Store, product: Product, publishes: Sequence[Published], run_id: int) -> Views:
    """A view that had no definition before its first publish keeps the one that it has."""
    changes = []
    for model, publish in (*product.published, *product.views):
        own = [each for published in publishes for each in published.publications if each.model_id == model.id]
        if own and own[0].view:
            restored = restored_after(store, own, publish.table.sql, run_id)
            view = restored.view or own[-1].view_before or own[-1].view or own[0].view
            views_read = _still_between(product.graph, (restored if restored.view else own[-1]).views_read)
            changes.append(ViewChange(model, view, replace(restored, view=view, views_read=views_read)))
        if own and own[0].pointer:
            changes.append(ViewChange(model, own[0].pointer))
    return Views(changes, product.graph.rebuildable_views)


def _still_between(graph: Graph, views: Sequence[View]) -> tuple[View, ...]:
    """One that has been flagged since, or has become a table, no longer changes with the view that reads it."""
    return tuple(view for view in views if graph.views.get(view.table.label.lower()) in graph.views_between)
