"""Keep the views that readers use in place, whatever became of the night."""

from dbt_gate.errors import GateError
from dbt_gate.facts.product import Model
from dbt_gate.facts.stamp import Stamp
from dbt_gate.facts.tables import View
from dbt_gate.facts.window import real_now
from dbt_gate.followers.ledger import at_own_name, mark_cleared_views_stale, read_follower_states, table_states, write_follower_states
from dbt_gate.followers.stale import FollowerState
from dbt_gate.ledger.evidence import read_stamps
from dbt_gate.ledger.publications import current_publications
from dbt_gate.publish import strategy_for
from dbt_gate.publish.hooks import Finishing, Hooks
from dbt_gate.publish.strategy import ViewChange, Views
from dbt_gate.session import Session


def make_views(session: Session) -> set[str]:
    """Make the views between published models that have been built since, and any view of ours that is gone or stale. Give what failed."""
    project, graph = session.project, session.project.graph
    if not graph.staged_views:
        return set()
    models = [project.model(node) for node in graph.in_build_order(graph.staged_views)]
    states, published = read_follower_states(session.store), _as_published(session)
    stamps = read_stamps(session.engine, [model for model in models if model.id in graph.views_between])
    builds = {node: stamp.real for node, stamp in stamps.items() if stamp.real and not stamp.real.trial}
    tables_now = table_states(session, {table for view in graph.views_between for table in graph.published_above(view)})
    unsettled = {table for table, state in tables_now.items() if state.pending_since or not state.changed_at}
    present = session.engine.existing(project.own_table(model.id) for model in models)

    failed = set()
    for model in models:
        table, stamp = project.own_table(model.id), builds.get(model.id)
        state = states.get(at_own_name(model.id), FollowerState())
        newest = stamp.publish.view if stamp and stamp.publish else None
        is_new = stamp and stamp.is_view_to_make(state.built_at)
        is_gone = table not in present or state.owed_since
        as_published = published.get(table.label)
        # The query of a view that a flagged one reads changes only by a publish.
        waits = graph.published_above(model.id) & unsettled or as_published not in (None, newest)

        if newest and is_new and not waits:
            failed |= _make(session, model, newest, stamp)
        elif is_gone and as_published:
            failed |= _make(session, model, as_published, None)
        elif is_gone and newest and state.built_at:
            failed |= _make(session, model, newest, None)
    return failed


def _as_published(session: Session) -> dict[str, View]:
    """By label, the flagged views and those that they read, as their last publishes left them."""
    graph = session.project.graph
    publications = current_publications(session.store, graph.staged_views - graph.views_between).values()
    views = [view for each in sorted(publications, key=lambda each: each.run_id) for view in (*each.views_read, each.view)]
    return {view.table.label: view for view in views if view}


def _make(session: Session, model: Model, view: View, stamp: Stamp | None) -> set[str]:
    """With the `stamp` of a build that is new, its post-hooks run."""
    graph, store, strategy = session.project.graph, session.store, strategy_for(session.store)
    hooks = Hooks(session.engine, [Finishing(session.engine, model, view.table, stamp, is_view=True)])
    try:
        with store.locked():
            strategy.put_views(Views([ViewChange(model, view)], graph.rebuildable_views))
            mark_cleared_views_stale(strategy, graph)
            if stamp:
                made_at = max(real_now(), stamp.finished_at)
            else:
                made_at = read_follower_states(store).get(at_own_name(model.id), FollowerState()).built_at or real_now()
            write_follower_states(store, {at_own_name(model.id): FollowerState(built_at=made_at)})
            hooks.before_commit()
    except GateError:
        return {no_longer_compiles(model.label)}
    return {f"the post-hooks of {label}" for label in hooks.after_commit()}


def restore_for_good(session: Session) -> set[str]:
    """Put back the views that dbt's cascade has dropped, and name those of the project that cannot be."""
    graph = session.project.graph
    if not session.engine.has_noted_views():
        return set()
    with session.store.locked():
        session.engine.restore_views()
        missing = [label.lower() for label in session.engine.forget_noted_views()]
    labels = {node.place: node.label for node in graph.nodes.values()}
    return {no_longer_compiles(labels[place]) for place in missing if place in labels}


def no_longer_compiles(label: str) -> str:
    return f"the view {label} (it no longer compiles)"
