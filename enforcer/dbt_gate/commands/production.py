"""For `check`: compare the models that a pull request built with production's tables, which it only reads."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from dbt_gate.dbt.artifacts import Invocation
from dbt_gate.dbt.state import Place, configured_place_of, places_in
from dbt_gate.decide.forecast import about_production, as_dbt_would_change_it, forecast
from dbt_gate.decide.likeness import has_all_days, likeness_of
from dbt_gate.errors import DatabaseError, GateError
from dbt_gate.facts.impact import Impact
from dbt_gate.facts.product import Model, Publish
from dbt_gate.facts.stamp import Repairs, Stamp
from dbt_gate.facts.tables import Table, names_of
from dbt_gate.facts.verdict import Finding, Policy
from dbt_gate.ledger.allowances import with_allowances
from dbt_gate.ledger.evidence import read_stamps
from dbt_gate.ledger.publications import publication_of
from dbt_gate.migration import MigratingStore
from dbt_gate.publish.changes import ChangeSet
from dbt_gate.publish.measure import outline, with_row_counts
from dbt_gate.publish.preview import with_preview
from dbt_gate.publish.strategy import ledger_seal_of
from dbt_gate.session import Session
from dbt_gate.warehouse.base import Engine


class _OtherLedger(MigratingStore):
    def __init__(self, engine: Engine, database: str | None, schema: str) -> None:
        super().__init__(engine)
        self.database, self.schema = database, schema

    def table(self, name: str) -> Table:
        return self.engine.dialect.table(self.database, self.schema, name)


def compare_with_production(
    session: Session, runs: Sequence[Invocation], state: Path, policy: Policy
) -> tuple[list[Finding], list[Impact]]:
    """For each published model that the runs built: the guards that it would trip there, and what becomes of its rows."""
    project, graph, places = session.project, session.project.graph, places_in(state)
    built = {node for run in runs for node, result in run.results.items() if node in graph.nodes and not result.broke}
    stamps = read_stamps(session.engine, [project.model(node) for node in built if graph.nodes[node].gated])
    windowed = {node for run in runs for node, result in run.results.items() if any(mark.window for mark in result.marks)}
    findings: list[Finding] = []
    impacts = []
    for model in (project.model(node) for node in sorted(stamps) if graph.nodes[node].published and node in places):
        stamp, above = stamps[model.id], graph.with_ancestors([model.id])
        if not model.publish or not stamp.publish:
            continue
        try:
            if found := _change_in_production(session, model, model.publish, stamp, places[model.id]):
                change, ledger = found
                findings += _guards_tripped(session, change, ledger, places, policy)
                if _has_rows_to_compare(stamp, runs):
                    has_all = above.isdisjoint(windowed) and all(has_all_days(stamps[node]) for node in above & stamps.keys())
                    impacts.append(_rows_compared(session, change, stamp, has_all))
        except GateError as error:
            findings.append(about_production(model, "production", "warn", f"It was not compared with production. {error}"))
    return findings, impacts


def _has_rows_to_compare(stamp: Stamp, runs: Sequence[Invocation]) -> bool:
    """--empty builds none, and nothing is kept of a batch with a prohibited field."""
    return not any(run.args.get("empty") for run in runs) and "prohibited field" not in stamp.reasons


def _rows_compared(session: Session, change: ChangeSet, stamp: Stamp, has_all: bool) -> Impact:
    likeness = likeness_of(stamp, tuple(change.key), has_all)
    if likeness is None:
        raise GateError("This run built only some of its rows, and it has no key to find them by. Give it a `unique` test or a grain.")
    alike = replace(change, stamp=replace(stamp, publish=likeness.plan, repairs=Repairs()))
    with session.engine.transaction(keep=False):
        impact = Impact(change.model.label, change.table.label, change.ownership, new_columns=tuple(names_of(alike.schema.new)))
        return with_preview(with_row_counts(impact, alike), alike, session.project.graph, likeness.part)


def _change_in_production(
    session: Session, model: Model, publish: Publish, stamp: Stamp, place: Place
) -> tuple[ChangeSet, _OtherLedger | None] | None:
    """With the ledger that published the table. None where production has no table to compare with."""
    engine = session.engine
    table = engine.dialect.table(place.database, place.schema, place.alias)
    existing = engine.dialect.relation_at(table)
    if existing.kind is None:
        raise GateError(f"This target cannot see {table.label}.")
    if existing.kind != "table" or (existing.seal == engine.dialect.call("placeholder_seal") and not engine.has_rows(table)):
        return None

    ledger, last = _ledger_behind(engine, table, existing.seal), None
    # CI's role is often kept out of the ledger. The table can still be compared.
    with suppress(DatabaseError):
        if ledger:
            ledger.open()
            last = publication_of(ledger, model.id)
    plan = replace(stamp.plan, whole=stamp.plan.mode == "replace" and not stamp.plan.strategy, merged=None, reach=None)
    publish, stamp = replace(publish, table=table), replace(stamp, publish=plan)
    return ChangeSet(engine, model, publish, stamp, "ours" if last else "unclaimed", last, stamp.reads_window), ledger


def _guards_tripped(
    session: Session, change: ChangeSet, ledger: _OtherLedger | None, places: Mapping[str, Place], policy: Policy
) -> Iterator[Finding]:
    model, table, plan, publish = change.model, change.table, change.plan, change.publish
    with suppress(DatabaseError):
        if ledger:
            policy = with_allowances(ledger, str(model.node.product), policy)
    if ledger and configured_place_of(session.project, model.id) != places[model.id].configured:
        summary = f"Its alias or schema changes, and its history is in {table.label}."
        yield about_production(
            model, "production", "warn", summary, f"Have the deploy run `dbt-gate adopt {model.label} --target PRODUCTION`"
        )

    impact = outline(change, {f"{each.schema}.{each.alias}".lower() for each in places.values()})
    if plan.strategy:
        impact = as_dbt_would_change_it(impact, publish.on_schema_change)
    theirs = tuple(view for view in impact.views_in_the_way if not (ledger and view.startswith(f"{ledger.schema}.")))
    yield from forecast(model, publish, plan, replace(impact, views_in_the_way=theirs), change.last, policy.allow)


def _ledger_behind(engine: Engine, table: Table, seal: str | None) -> _OtherLedger | None:
    """A manifest does not say where its target's ledger is, but the table's seal does."""
    for schema in engine.connection.schemas_in(table.database) if seal else ():
        if seal and seal.startswith(f"{ledger_seal_of(schema)}_"):
            return _OtherLedger(engine, table.database, schema)
    return None
