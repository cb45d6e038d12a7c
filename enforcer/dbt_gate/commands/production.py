"""For `check`: compare the models that a pull request built with production's tables, which it only reads."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from dbt_gate.dbt.state import Place, configured_place_of, places_in
from dbt_gate.decide.forecast import about_production, as_dbt_would_change_it, forecast
from dbt_gate.errors import DatabaseError, GateError
from dbt_gate.facts.evidence import Result
from dbt_gate.facts.product import Model, Publish
from dbt_gate.facts.stamp import Stamp
from dbt_gate.facts.tables import Table
from dbt_gate.facts.verdict import Finding, Policy
from dbt_gate.ledger.allowances import with_allowances
from dbt_gate.ledger.evidence import read_stamps
from dbt_gate.ledger.publications import publication_of
from dbt_gate.ledger.store import Store
from dbt_gate.publish.changes import ChangeSet
from dbt_gate.publish.measure import outline
from dbt_gate.publish.strategy import ledger_seal_of
from dbt_gate.session import Session
from dbt_gate.warehouse.base import Engine


class _OtherLedger(Store):
    def __init__(self, engine: Engine, database: str | None, schema: str) -> None:
        super().__init__(engine)
        self.database, self.schema = database, schema

    def table(self, name: str) -> Table:
        return self.engine.dialect.table(self.database, self.schema, name)


def findings_in_production(session: Session, results: Mapping[str, Result], state: Path, policy: Policy) -> Iterator[Finding]:
    project, places = session.project, places_in(state)
    built = [node for node in project.graph.nodes.values() if node.id in results and not results[node.id].broke]
    models = [project.model(node.id) for node in built if node.published and node.gated and node.id in places]
    stamps = read_stamps(session.engine, models)
    for model in models:
        stamp = stamps.get(model.id)
        if model.publish and stamp and stamp.publish:
            try:
                yield from _findings_on(session, model, model.publish, stamp, places, policy)
            except GateError as error:
                yield about_production(model, "production", "warn", f"It was not compared with production. {error}")


def _findings_on(
    session: Session, model: Model, publish: Publish, stamp: Stamp, places: Mapping[str, Place], policy: Policy
) -> Iterator[Finding]:
    engine, place = session.engine, places[model.id]
    table = engine.dialect.table(place.database, place.schema, place.alias)
    occupant = engine.dialect.occupant_of(table)
    if occupant.kind is None:
        raise GateError(f"This target cannot see {table.label}.")
    if occupant.kind != "table" or (occupant.seal == engine.dialect.call("placeholder_seal") and not engine.has_rows(table)):
        return

    ledger, last = _ledger_behind(engine, table, occupant.seal), None
    # CI's role is often kept out of the ledger. The table's columns can still be compared.
    with suppress(DatabaseError):
        if ledger:
            ledger.open()
            last = publication_of(ledger, model.id)
            policy = with_allowances(ledger, str(model.node.product), policy)
    if ledger and configured_place_of(session.project, model.id) != place.configured:
        summary = f"Its alias or schema changes, and its history is in {table.label}."
        yield about_production(
            model, "production", "warn", summary, f"Have the deploy run `dbt-gate adopt {model.label} --target PRODUCTION`"
        )

    plan = replace(stamp.plan, whole=stamp.plan.mode == "replace" and not stamp.plan.strategy, merged=None, reach=None)
    publish, stamp = replace(publish, table=table), replace(stamp, publish=plan)
    change = ChangeSet(engine, model, publish, stamp, "ours" if last else "unclaimed", last, stamp.reads_window)
    impact = outline(change, {f"{each.schema}.{each.alias}".lower() for each in places.values()})
    if plan.strategy:
        impact = as_dbt_would_change_it(impact, publish.on_schema_change)
    theirs = tuple(view for view in impact.views_in_the_way if not (ledger and view.startswith(f"{ledger.schema}.")))
    yield from forecast(model, publish, plan, replace(impact, views_in_the_way=theirs), last, policy.allow)


def _ledger_behind(engine: Engine, table: Table, seal: str | None) -> _OtherLedger | None:
    """A manifest does not say where its target's ledger is, but the table's seal does."""
    for schema in engine.connection.schemas_in(table.database) if seal else ():
        if seal and seal.startswith(f"{ledger_seal_of(schema)}_"):
            return _OtherLedger(engine, table.database, schema)
    return None
