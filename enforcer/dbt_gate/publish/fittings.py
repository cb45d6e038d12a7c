"""Put a model's indexes and docs on the table that readers use."""

from dbt_gate.facts.tables import Index, only
from dbt_gate.publish.changes import ChangeSet


def indexes_of(change: ChangeSet) -> list[Index]:
    """Those that the model asks for, one on the window column, and a unique one on the grain as the last latch."""
    indexes = list(change.publish.fittings.indexes)
    traits = change.stamp.traits
    for column in only(change.columns, [traits.window_column]):
        indexes.append(Index((column.sql,), implied=True))
    key = [column for name in traits.key for column in only(change.columns, [name])]
    if key and all(column.kind not in ("json", "nested") for column in key):
        indexes.append(Index(tuple(column.sql for column in key), unique=traits.unique, implied=True, over_history=change.has_history))
    merged_by = [column for name in change.plan.key for column in only(change.columns, [name])]
    if set(change.plan.key) - set(traits.key) and all(column.kind not in ("json", "nested") for column in merged_by):
        indexes.append(Index(tuple(column.sql for column in merged_by), implied=True))
    return indexes


def persist_docs(change: ChangeSet) -> None:
    engine, fittings = change.engine, change.publish.fittings
    if fittings.description:
        engine.run(f"comment on table {change.table} is {engine.literal(fittings.description)}")
    for column in change.columns:
        if description := fittings.column_descriptions.get(column.name.lower()):
            engine.run(f"comment on column {change.table}.{column.sql} is {engine.literal(description)}")
