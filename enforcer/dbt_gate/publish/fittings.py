"""The model's grants, indexes and docs, which belong on the table that readers use."""

from dbt_gate.facts import Json
from dbt_gate.facts.tables import only
from dbt_gate.publish.changes import ChangeSet
from dbt_gate.warehouse.transactional import Index, TransactionalEngine


def config_of(change: ChangeSet) -> Json:
    return dict(change.engine.project.flat_node(change.model.id)["config"])


def grants_of(change: ChangeSet) -> dict[str, list[str]]:
    grants = config_of(change).get("grants") or {}
    return {name.lstrip("+").lower(): [roles] if isinstance(roles, str) else list(roles) for name, roles in grants.items()}


def indexes_of(change: ChangeSet) -> list[Index]:
    """Those that the model asks for, one on the window column, and a unique one on the grain as the last latch."""
    indexes = [
        Index(tuple(index["columns"]), bool(index.get("unique")), index.get("type")) for index in config_of(change).get("indexes") or ()
    ]
    traits = change.stamp.traits
    if "window_column" in traits:
        indexes.append(Index(tuple(column.sql for column in only(change.columns, [traits["window_column"]])), implied=True))
    key = [column for name in change.stamp.key for column in only(change.columns, [name])]
    if key and all(column.kind not in ("json", "nested") for column in key):
        indexes.append(Index(tuple(column.sql for column in key), unique=traits["unique"], implied=True, over_history=change.exists))
    return indexes


def description_of(change: ChangeSet) -> str | None:
    """The model's description, if it asks for that to be persisted."""
    node = change.engine.project.flat_node(change.model.id)
    return str(node["description"]) if (node["config"].get("persist_docs") or {}).get("relation") else None


def persist_docs(engine: TransactionalEngine, change: ChangeSet) -> None:
    node = engine.project.flat_node(change.model.id)
    persist = node["config"].get("persist_docs") or {}
    if description := description_of(change):
        engine.run(f"comment on table {change.table} is {engine.literal(description)}")
    described = {name.lower(): column["description"] for name, column in node["columns"].items()} if persist.get("columns") else {}
    for column in change.columns:
        if description := described.get(column.name.lower()):
            engine.run(f"comment on column {change.table}.{column.sql} is {engine.literal(description)}")
