"""Erase rows' payloads from every copy that the gate keeps of them. Counts, hashes and the trail stay."""

from dbt_gate.errors import DatabaseError
from dbt_gate.facts.tables import Table, names_of, without
from dbt_gate.facts.window import real_now
from dbt_gate.queue.fixes import BadConditionError, Fixes
from dbt_gate.queue.tables import ModelTables, cast_list

#: Every copy is given these for the condition to use, where it has none of its own.
OURS = {"_gate_row_hash": "text", "_gate_reason": "text", "_gate_state": "text", "_gate_day": "date"}


def purge(tables: ModelTables, where: str, why: str) -> dict[str, int]:
    """Give the rows erased, by table. Published tables, the candidate and raw data are their owners' to change."""
    engine, at = tables.engine, tables.engine.literal(real_now())
    copies = [table for table in (tables.quarantine, tables.queue, tables.repairs, tables.replaced) if table in tables.present]
    try:
        matching = {table: engine.scratch("matching", matches_sql(tables, table, where)) for table in copies}
    except DatabaseError as error:
        raise BadConditionError(tables, error) from None

    # A row that matches in one form goes in all: before and after its repair, queued and quarantined.
    hashes = engine.scratch("hashes", " union ".join(f"select _gate_row_hash from {rows}" for rows in matching.values()))
    named = f"_gate_row_hash in (select _gate_row_hash from {hashes})"
    erased = {}
    for table in copies:
        rows = named if table != tables.replaced else f"{replaced_hash(tables)} in (select _gate_row_hash from {hashes})"
        erased[table.label] = engine.count(f"{table} as kept where {rows}")
        if table == tables.replaced:
            # A rollback must not bring an erased row back, even as a row of NULLs.
            engine.run(f"delete from {table} as kept where {rows}")
        elif table == tables.repairs:
            Fixes(tables, None).end_repairs(f"select _gate_row_hash from {hashes}", f"purged: {why}")
            tables.blank(table, rows, at)
        else:
            tables.blank(table, rows, at if table == tables.queue else None)
    return erased


def replaced_hash(tables: ModelTables) -> str:
    return tables.engine.dialect.row_hash(without(tables.payload_of(tables.replaced), tables.stamp.traits.ignore), "kept")


def matches_sql(tables: ModelTables, table: Table, where: str) -> str:
    """Copies made before a column came or went lack it, so each is read with the columns of all."""
    stored = tables.engine.dialect.columns_of(table)
    payload = [*tables.columns]
    for copy in tables.present - {tables.applied}:
        payload += without(tables.payload_of(copy), names_of(payload))
    ours = [name if name in names_of(stored) else f"cast(null as {kind}) as {name}" for name, kind in OURS.items()]
    if table == tables.replaced:
        ours[0] = f"{replaced_hash(tables)} as _gate_row_hash"
    rows = f"select {cast_list(payload, stored)}, {', '.join(ours)} from {table} as kept"
    return f"select _gate_row_hash from ({rows}) as kept where ({where}\n)"
