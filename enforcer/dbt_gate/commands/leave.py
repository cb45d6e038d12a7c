"""Take all of the gate's own things out of a warehouse. The published tables stay, as plain ones."""

from dbt_gate.dbt.dialect import table_of
from dbt_gate.errors import GateError
from dbt_gate.facts import Json
from dbt_gate.facts.publication import Publication
from dbt_gate.facts.tables import Table
from dbt_gate.ledger.publications import current_publications
from dbt_gate.publish import strategy_for
from dbt_gate.session import Session


def leave(session: Session, confirmed: bool) -> Json:
    """Unless it is `confirmed`, it only says what would go. The ledger goes last, so one that is cut short can be run again."""
    engine, store = session.engine, session.store
    ledger = store.table("runs")
    names = engine.names_beside(ledger)
    if not names:
        raise GateError(f"There is nothing to leave: the schema {ledger.schema} is missing or empty.")
    published = _published_tables(session)
    _refuse_other_contents(session, names, published)

    ours = f"{strategy_for(store).ledger_seal}_"
    sealed = {table: each for table, each in published.items() if (engine.seal_on(table) or "").startswith(ours)}
    statuses = _status_tables(session)
    result = {
        "left": confirmed,
        "tables": sorted(table.label for table in sealed),
        "status_tables": [table.label for table in statuses],
        "schema": ledger.schema,
        "relations": len(names),
        "open_rows": _rows_in(session, names, "__queue", "_gate_state = 'open'"),
        "held_rows": _rows_in(session, names, "__held", "1 = 1"),
    }
    if confirmed:
        with store.locked():
            for table, publication in sealed.items():
                engine.hand_back(table, [index for index in publication.indexes if not index.implied])
        for table in statuses:
            engine.drop_published(table)
        engine.run(f"drop schema {engine.dialect.schema_of(ledger, with_database=False)} cascade")
    return result


def _published_tables(session: Session) -> dict[Table, Publication]:
    """From the ledger, since a model may have lost its flag, or be gone."""
    ids = [id for (id,) in session.store.select("publications", "distinct model_id")]
    publications = sorted(current_publications(session.store, ids).values(), key=lambda each: each.run_id)
    return {table_of(session.engine.dialect.call("relation_from", each.relation)): each for each in publications}


def _status_tables(session: Session) -> list[Table]:
    """Beside any table that was ever published or held. One that has another ledger's products is not ours to drop."""
    engine, project = session.engine, session.project
    former = [table_of(engine.dialect.call("relation_from", name)) for (name,) in session.store.select("publications", "distinct relation")]
    models = [project.own_table(node.id) for node in project.graph.nodes.values() if node.id.startswith("model.") and node.relation]
    beside = {engine.dialect.table(table.database, table.schema, "gate_status") for table in (*former, *models)}
    products = engine.literals(name for (name,) in session.store.select("runs", "distinct product"))
    return sorted(
        (table for table in engine.existing(beside) if not engine.has_rows(f"{table} where product not in ({products})")), key=str
    )


def _refuse_other_contents(session: Session, names: set[str], published: dict[Table, Publication]) -> None:
    """The var `gate_schema` may name a schema that is not the gate's alone."""
    dialect, schema = session.engine.dialect, session.store.table("runs").schema.lower()
    places = [node.place.rpartition(".") for node in session.project.graph.nodes.values()]
    next_versions = {name for _, _, name in places} | {table.name.lower() for table in published}
    unknown = {name for name in names - next_versions if "__" not in name and f"{name}__stamp" not in names}
    others = unknown | (names & {name for its_schema, _, name in places if its_schema == schema})
    if listed := ", ".join(sorted(name for name in others if not dialect.call("is_ledger_name", name))):
        raise GateError(f"The schema {schema} also holds {listed}. Move or drop those first. Nothing was changed.")


def _rows_in(session: Session, names: set[str], suffix: str, where: str) -> dict[str, int]:
    """By model, the rows that no reader has, and that would be lost."""
    tables = {name.removesuffix(suffix): session.store.table(name) for name in sorted(names) if name.endswith(suffix)}
    return {model: count for model, table in tables.items() if (count := session.engine.count(f"{table} where {where}"))}
