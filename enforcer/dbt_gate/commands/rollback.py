"""Take back a product's last publishes."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta

from dbt_gate.commands.below_rollback import built_on
from dbt_gate.commands.views import make_views
from dbt_gate.dbt.project import Project
from dbt_gate.enforce.way_out import rebuild_of
from dbt_gate.errors import GateError
from dbt_gate.facts import Json
from dbt_gate.facts.product import Product
from dbt_gate.facts.publication import by_model
from dbt_gate.facts.verdict import Followers
from dbt_gate.facts.window import moment, real_now
from dbt_gate.followers.building import Due, follow, labels_of, name_followers
from dbt_gate.followers.ledger import at_own_name, buildable, mark_cleared_views_stale, mark_stale, read_follower_states
from dbt_gate.followers.stale import stale_among
from dbt_gate.followers.with_dbt import command_for
from dbt_gate.ledger import runs
from dbt_gate.ledger.evidence import read_stamps
from dbt_gate.ledger.leftovers import drop_empty_tables
from dbt_gate.ledger.status import StatusUpdate, days_of, status_tables
from dbt_gate.ledger.undo import Published, is_of_deleted_model, restored_after, way_back
from dbt_gate.publish import strategy_for
from dbt_gate.publish.hooks import Finishing, Hooks
from dbt_gate.publish.strategy import Record, Reversal, Strategy
from dbt_gate.publish.views import views_to_restore
from dbt_gate.queue.intake import take_back
from dbt_gate.queue.scrubbing import blank_prohibited, rollback_store, screening_rules
from dbt_gate.queue.upkeep import tables_of
from dbt_gate.session import Session, check_setup, connected


@dataclass(frozen=True)
class RollbackRequest:
    product: str
    reason: str | None
    #: The run whose publish readers are to have again. None goes back one step.
    to_run: int | None = None
    dry_run: bool = False


def rollback(
    project: Project, request: RollbackRequest, *, with_followers: bool, lock_timeout: timedelta, progress: Callable[[str], None]
) -> tuple[Json, Followers]:
    graph, name = project.graph, request.product
    with connected(project, lock_timeout) as session:
        check_setup(session)
        result, keeping = _take_back(session, request)
        if request.dry_run:
            return result, Followers()
        failed = make_views(session)
        states = read_follower_states(session.store)
    # They hold rows that are gone, so they do not wait for another product that they also read.
    own = graph.scopes[name].own
    below = {node for node in stale_among(states) & (graph.nodes.keys() - graph.late) if graph.published_above(node) & own}
    incremental = {node for node in keeping if graph.nodes[node].incremental}
    due = Due({node for node in below - keeping if not graph.nodes[node].incremental}, states=states)
    followers = follow(project, due, None, lock_timeout, progress)[0] if due.ready and with_followers else name_followers(project, due)
    if incremental:
        command = command_for(project, [f"{graph.nodes[node].selector}+" for node in incremental], full_refresh=True)
        followers = replace(followers, outdated=labels_of(graph, incremental), refresh_command=command)
    if any(graph.nodes[node].incremental for node in own):
        with connected(project, lock_timeout) as session:
            drop_empty_tables(session.store, graph, project.model)
    return result, replace(followers, failed=(*followers.failed, *sorted(failed)), stuck=labels_of(graph, keeping - incremental))


def _mark_followers_stale(session: Session, publishes: Sequence[Published]) -> set[str]:
    """Followers that were built have the rows that are rolled back. Give those that a rebuild would not correct."""
    project, graph = session.project, session.project.graph
    changed = _changed_by(publishes).keys() & graph.nodes.keys()
    # A view keeps the columns that it was made with, so those that the enforcer makes are made again too.
    mark_stale(session.store, map(at_own_name, graph.up_to_published_tables(changed) & graph.staged_views))
    followers = buildable(graph, graph.followers_of(changed))
    tables = {project.own_table(node): node for node in followers if graph.nodes[node].materialized != "function"}
    built = {tables[table] for table in session.engine.existing(tables)}
    keeping = {node for node in built if graph.nodes[node].incremental or graph.nodes[node].only_moves_on}
    mark_stale(session.store, built - keeping)
    return keeping


def _changed_by(publishes: Sequence[Published]) -> dict[str, int]:
    """The models that they changed, each with the first run that did."""
    return {each.model_id: each.run_id for published in publishes for each in published.publications if each.is_step}


def _screen(session: Session, product: Product) -> None:
    """In a transaction of its own, since the rollback reads the copies that this changes."""
    screened = [model for model in product.gated if screening_rules(model)]
    for tables in tables_of(session.engine, product, read_stamps(session.engine, screened)):
        with session.store.locked():
            for table in rollback_store(tables):
                blank_prohibited(session.store, tables, table)


def _take_back(session: Session, request: RollbackRequest) -> tuple[Json, set[str]]:
    store, engine, product = session.store, session.engine, session.project.product(request.product)
    strategy = strategy_for(store)

    if not request.dry_run:
        _screen(session, product)
    with store.engine.computing_for(product), store.locked(keep=not request.dry_run):
        if not request.dry_run:
            strategy.recover(product.name)
        way = way_back(store, product)
        publishes = way.one_step() if request.to_run is None else way.back_to(request.to_run)
        first_run_id = runs.next_run_id(store)
        last_run_id = first_run_id + len(publishes) - 1
        reversals, views = _reversals(strategy, product, publishes, last_run_id), views_to_restore(store, product, publishes, last_run_id)
        restored = next((entry for entry in way.restorable if entry.run_id < publishes[-1].entry.run_id), None)
        below = built_on(session, product, _changed_by(publishes))
        happened, state = _sentences(publishes, restored, request.dry_run)
        message = " ".join([happened, state, *_what_is_left(product, publishes, below)])
        result = _result(session, product, publishes, reversals, below)
        result |= {"dry_run": request.dry_run, "restored_run": restored and restored.run_id, "message": message}
        if request.dry_run:
            strategy.rehearse(reversals, views)
            return result, set()

        store.create()
        for tables in tables_of(engine, product, read_stamps(engine, product.gated)):
            tables.begin_writing()
            for published in publishes:
                take_back(tables, published.entry.run_id)
        keeping = _mark_followers_stale(session, publishes)
        entries = [_entry(run_id, each.entry, message, request.reason) for run_id, each in enumerate(publishes, first_run_id)]
        *earlier, last = (replace(entry, details={"problems": [happened]}) for entry in entries)
        last = replace(last, details=last.details | {"built_on": below})
        status = StatusUpdate(status_tables(engine, product), product.name, _published_before(publishes), "rollback", message)
        with engine.surveying([each.table for each in reversals]):
            strategy.take_back(reversals, views, Record(last, status=status, earlier=earlier))
        mark_cleared_views_stale(strategy, product.graph)
        finishing = Hooks(engine, [Finishing(engine, each.model, each.view.table, None, is_view=True) for each in views.changes])
        finishing.before_commit()
    strategy.tidy_up()
    if failures := finishing.after_commit():
        result["message"] = " ".join([message, *failures.values()])
    return result, keeping


def _reversals(strategy: Strategy, product: Product, publishes: Sequence[Published], run_id: int) -> list[Reversal]:
    reversals, taken_back = [], by_model(each for published in publishes for each in published.publications)
    ownerships = strategy.ownerships({publish.table: model for model, publish in product.published})
    for model, publish in product.published:
        own = taken_back[model.id]
        if not own:
            continue
        if ownerships[publish.table] != "ours":
            raise GateError(f"{publish.table.label} has been replaced since run {own[0].run_id}, which therefore cannot be taken back.")
        restored = restored_after(strategy.store, own, publish.table.sql, run_id)
        reversals.append(Reversal(model, publish.table, [each for each in own if each.is_step], own[0], restored))
    return reversals


def _entry(run_id: int, publish: runs.Entry, message: str, reason: str | None) -> runs.Entry:
    return runs.Entry(
        *(run_id, publish.invocation_id, publish.product, "rollback", real_now(), publish.window_start, publish.window_end, message),
        publish_id=publish.publish_id,
        reason=reason,
    )


def _published_before(publishes: Sequence[Published]) -> dict[date | None, datetime | None]:
    """For each day that they touched, when it was published before the oldest of them that did."""
    days: dict[date | None, datetime | None] = {}
    for published in publishes:
        before = published.entry.details["published_before"]
        days |= dict.fromkeys(days_of(published.entry.window))
        days |= {date.fromisoformat(day) if day else None: moment(at) for day, at in before.items()}
    return days


def _sentences(publishes: Sequence[Published], restored: runs.Entry | None, dry_run: bool) -> tuple[str, str]:
    """What happened, which stays true, and what readers have now."""
    oldest = publishes[-1].entry
    when = f"{oldest.decided_at:%Y-%m-%d %H:%M} UTC"
    if len(publishes) == 1:
        subject, verb = f"The publish of {when}{f' for {oldest.window}' if oldest.window else ''}", "is"
    else:
        subject, verb = f"The {len(publishes)} publishes since {when}", "are"
    version = f"what run {restored.run_id} left them" if restored else "what they had before"
    return f"{subject} {'would be' if dry_run else verb} rolled back.", f"Readers {'would have' if dry_run else 'have'} {version}."


def _what_is_left(product: Product, publishes: Sequence[Published], below: Collection[str]) -> list[str]:
    deleted = {each.relation for published in publishes for each in published.publications if is_of_deleted_model(product, each)}
    sentences = [f"These tables of deleted models are left as they are: {', '.join(sorted(deleted))}."] if deleted else []
    return sentences + [f"These products were built from what is taken back, and keep it until rebuilt: {', '.join(below)}."] * bool(below)


def _result(
    session: Session,
    product: Product,
    publishes: Sequence[Published],
    reversals: Sequence[Reversal],
    below: Mapping[str, Json],
) -> Json:
    entries = [published.entry for published in publishes]
    rebuild = [rebuild_of(session, product, entry.window) for entry in reversed(entries)]
    rebuild += [command for mending in below.values() for command in mending["commands"]]
    return {
        "product": product.name,
        "decision": "rollback",
        "tables": [each.table.label for each in reversals if each.steps],
        "taken_back": [
            {
                "run_id": entry.run_id,
                "decided_at": entry.decided_at,
                "window": entry.window and str(entry.window),
                "tables": entry.details["tables"],
            }
            for entry in entries
        ],
        "built_on": list(below),
        "rebuild": list(dict.fromkeys(rebuild)),
    }
