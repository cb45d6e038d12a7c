"""Put a model's indexes, constraints and docs on the table that readers use."""

from collections.abc import Sequence

from dbt_gate.facts.tables import Constraint, Index, only
from dbt_gate.publish.changes import ChangeSet
from dbt_gate.warehouse.transactional import TransactionalEngine


def indexes_of(change: ChangeSet) -> list[Index]:
    """The model's own indexes, one on the window column, and a unique one on the grain as a last check."""
    indexes = list(change.publish.table_config.indexes)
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


def constraints_of(change: ChangeSet) -> tuple[Constraint, ...]:
    """The constraints of the model's contract, which dbt has put on the batch."""
    engine = change.engine
    if not change.plan.contracted or not isinstance(engine, TransactionalEngine):
        return ()
    return (*engine.constraints_on(change.candidate), *change.plan.foreign_keys)


def outdated_constraints(change: ChangeSet, wanted: Sequence[Constraint]) -> list[Constraint]:
    """The constraints of an earlier contract, and `not null` on a column that the batch need not fill."""
    earlier = change.previous.constraints if change.previous else ()
    unfilled = change.old_columns if change.plan.contracted and change.ownership == "unclaimed" else change.schema.dropped
    return [each for each in (*earlier, *(Constraint("not null", (column.name,)) for column in unfilled)) if each not in wanted]


def persist_docs(engine: TransactionalEngine, change: ChangeSet) -> None:
    table_config = change.publish.table_config
    if table_config.description:
        engine.describe_table(change.table, table_config.description)
    for column in change.columns:
        if description := table_config.column_descriptions.get(column.name.lower()):
            engine.describe_column(change.table, column, description)
