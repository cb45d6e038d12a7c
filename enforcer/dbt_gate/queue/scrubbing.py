"""Keep what was erased, and what is prohibited, out of the copies that outlive a build."""

import json
from dataclasses import asdict

from dbt_gate.facts.product import Model
from dbt_gate.facts.tables import Table, names_of, without
from dbt_gate.queue.purge import delete_rows
from dbt_gate.queue.tables import ModelTables
from dbt_gate.warehouse.base import Engine


def rollback_store(tables: ModelTables) -> list[Table]:
    return list(tables.engine.existing([tables.engine.dialect.gate_table("replaced", tables.model)]))


def drop_erased(tables: ModelTables, table: Table) -> int:
    columns = list(map(asdict, tables.copies.payload_of(table)))
    conditions = tables.engine.dialect.call("erased_conditions", tables.erased.sql, columns, "kept")
    return sum(delete_rows(tables.engine, table, condition) for condition in conditions)


def discount(engine: Engine, model: Model, rows: int) -> None:
    """Take rows that were erased from a published batch off its stamp, or every product below would doubt that build."""
    if not rows:
        return
    table = engine.dialect.gate_table("stamp", model)
    stamp = json.loads(engine.rows(f"select stamp from {table}")[0][0])
    for name in ("input", "accepted"):
        stamp["counts"][name] -= rows
    engine.run(f"update {table} set stamp = {engine.literal(stamp)}")


def blank_prohibited(tables: ModelTables, table: Table) -> None:
    """Only the cells go. A prohibited column is in every row, and a rollback must still have the rows to restore."""
    engine, dialect = tables.engine, tables.engine.dialect
    columns = tables.copies.payload_of(table)
    # The test's `where` may name a column that came later.
    later = [f", cast(null as {column.type}) as {column.sql}" for column in without(tables.columns, names_of(columns))]
    rows = f"(select kept.*{''.join(later)} from {table} as kept)"
    forbidden = dialect.call("forbidden_values", tables.model.id, rows, list(map(asdict, columns)))
    for column in columns:
        for query in forbidden.get(column.name, ()):
            values = f"select {dialect.canonical_text(column, 'found')} from ({query}) as found"
            engine.run(f"update {table} as kept set {column.sql} = null where {dialect.canonical_text(column, 'kept')} in ({values})")
