"""Keep what was erased, and what is prohibited, out of the copies that outlive a build."""

import json

from dbt_gate.facts.product import Model, Rule
from dbt_gate.facts.publication import RowsUndo
from dbt_gate.facts.tables import Column, Table, names_of, without
from dbt_gate.ledger.publications import steps_before
from dbt_gate.ledger.store import Store
from dbt_gate.ledger.undo_tables import ADDED, REPLACED, UndoTable, identity_of, undo_table, undo_tables_among, undo_tables_of
from dbt_gate.queue.tables import ModelTables
from dbt_gate.warehouse.base import Engine


def rollback_store(tables: ModelTables, step: int | None = None) -> list[Table]:
    """The rows that one step removed, or that any did."""
    engine, model = tables.engine, tables.model
    if step:
        return list(engine.existing([undo_table(engine, model, REPLACED, step)]))
    return [each.table for each in undo_tables_of(engine, [model])[model.id] if each.kind == REPLACED]


def discount(engine: Engine, model: Model, rows: int) -> None:
    """Take rows that were erased from a published batch off its stamp, or every product below would doubt that build."""
    if not rows:
        return
    table = engine.dialect.gate_table("stamp", model)
    stamp = json.loads(engine.rows(f"select stamp from {table}")[0][0])
    for name in ("input", "accepted"):
        stamp["counts"][name] -= rows
    engine.update(table, {"stamp": engine.literal(stamp)}, "true")


def screening_rules(model: Model) -> list[Rule]:
    """The rules that forbid values. None can be applied while the model's rules have a mistake."""
    tests = model.rules.values()
    if any(test.mistakes for test in tests):
        return []
    return [test.rule for test in tests if test.rule and test.rule.asserts == "privacy"]


def blank_prohibited(store: Store, tables: ModelTables, table: Table) -> None:
    """Only the cells go. A prohibited column is in every row, and a rollback must still have the rows to restore."""
    engine, dialect = tables.engine, tables.engine.dialect
    columns = tables.copies.payload_of(table)
    # The test's `where` may name a column that came later.
    later = [f", cast(null as {column.type}) as {column.sql}" for column in without(tables.columns, names_of(columns))]
    rows = f"(select kept.*{''.join(later)} from {table} as kept)"
    forbidden = dialect.call("forbidden_values", tables.model.id, rows, columns)
    for column in columns:
        for query in forbidden.get(column.name, ()):
            values = f"select {dialect.canonical_text(column, 'found')} from ({query}) as found"
            is_forbidden = f"{dialect.canonical_text(column, 'kept')} in ({values})"
            if not engine.has_rows(f"{table} as kept where {is_forbidden}"):
                continue
            for each in undo_tables_among([table]):
                _rehash_older_steps(store, tables, each, column, is_forbidden)
            engine.update(table, {column.sql: "null"}, is_forbidden)


def _rehash_older_steps(store: Store, tables: ModelTables, replaced: UndoTable, blanked: Column, which: str) -> None:
    """A rollback restores these rows without that cell. The step that added them must know them so, to take them back in turn."""
    engine, model = tables.engine, tables.model
    added = {each.step: each.table for each in undo_tables_of(engine, [model])[model.id] if each.kind == ADDED}
    for published in steps_before(store, model.id, replaced.step) if added and replaced.step else ():
        undo = published.undo
        if not isinstance(undo, RowsUndo) or undo.step not in added:
            continue
        hashes, identity = added.pop(undo.step), identity_of(published, tables.copies.payload_of(replaced.table))
        if blanked.name in names_of(identity):
            old, new = (engine.dialect.row_hash(columns, "typed") for columns in (identity, without(identity, [blanked.name])))
            rows = f"select {tables.copies.typed(replaced.table, identity)} from {replaced.table} as kept where {which}"
            changed = f"(select distinct {old} as old_hash, {new} as new_hash from ({rows}) as typed) as changed"
            engine.update(hashes, {"_gate_row_hash": "changed.new_hash"}, "kept._gate_row_hash = changed.old_hash", changed)
