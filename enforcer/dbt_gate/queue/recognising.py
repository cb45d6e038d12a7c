"""Know the rows that the last build set aside as the rows that the queue and the repairs already have."""

import json

from dbt_gate.facts.tables import Column, column_list, names_of, only
from dbt_gate.facts.window import Window
from dbt_gate.queue.copies import is_blank
from dbt_gate.queue.tables import IN_FORCE, ModelTables, is_absent

LAST_HASH = "coalesce(old_row._gate_last_hash, old_row._gate_row_hash)"


def in_reach(tables: ModelTables) -> str:
    """SQL: a row with this queue row's key, in the last build, is the same row."""
    if not tables.stamp.traits.by_day:
        return "true"
    start, end = map(tables.engine.literal, (tables.stamp.window.start, tables.stamp.window.end))
    return f"coalesce(_gate_day >= {start} and _gate_day < {end}, true)"


def same_key(tables: ModelTables) -> str:
    """SQL on `old_row` and `new_row`, which both have the model's columns."""
    return tables.engine.dialect.same_key(tables.stamp.traits.key, tables.columns, tables.columns)


def hash_lists(tables: ModelTables, where: str) -> dict[str, list[Column]]:
    """The lists that queue rows were hashed over, as SQL text, each with those of its columns that are still hashed."""
    lists = tables.engine.rows(f"select distinct _gate_hashed from {tables.queue} where {where}")
    return {tables.engine.literal(text): only(tables.hashed, json.loads(text)) for (text,) in lists}


def hash_then(tables: ModelTables, columns: list[Column]) -> str:
    """SQL: the hash that a queue row, `old_row`, has over these columns. Without a payload it has only the one that it was given."""
    return f"case when old_row._gate_purged_at is null then {tables.engine.dialect.row_hash(columns, 'old_row')} else {LAST_HASH} end"


def pairs(tables: ModelTables, among: str = "true") -> str:
    """SQL that pairs hashes of the quarantine, `_gate_built_hash`, one to one with the names and days of queue rows.

    The surest likeness wins: the same hash, then the same values in the columns that both have, then the same key.
    """
    dialect, reach = tables.engine.dialect, f"{among} and {in_reach(tables)}"
    anywhere, nearby = tables.rows_of(tables.queue, among), tables.rows_of(tables.queue, reach)
    unsettled = f"(select * from {tables.quarantine} where _gate_reason <> 'rejected')"
    likenesses = [
        (tables.quarantine.sql, anywhere, "old_row._gate_row_hash = new_row._gate_row_hash"),
        (unsettled, anywhere, "old_row._gate_last_hash = new_row._gate_row_hash and old_row._gate_state <> 'rejected'"),
    ]
    retyped = not set(tables.columns) <= set(tables.copies.payload_of(tables.queue))
    for listed, columns in hash_lists(tables, reach).items():
        if columns and (retyped or listed != tables.listing(names_of(tables.hashed))):
            same_values = f"{hash_then(tables, columns)} = {dialect.row_hash(columns, 'new_row')}"
            likenesses.append(
                (unsettled, nearby, f"old_row._gate_hashed = {listed} and old_row._gate_state <> 'rejected' and {same_values}")
            )
    if tables.key:
        likenesses.append((unsettled, nearby, f"old_row._gate_state = 'open' and {same_key(tables)}"))

    alike = " union all ".join(
        f"""select new_row._gate_row_hash as _gate_built_hash, old_row._gate_row_hash, old_row._gate_day, old_row._gate_queued_at,
            {rank} as _gate_likeness
        from {new} as new_row join {old} as old_row on {condition}"""
        for rank, (new, old, condition) in enumerate(likenesses)
    )
    best = "order by _gate_likeness, _gate_queued_at, _gate_row_hash, _gate_built_hash"
    for_each_name = f"select *, row_number() over (partition by _gate_row_hash {best}) as _gate_first from ({alike}) as alike"
    for_each_row = f"""
        select *, row_number() over (partition by _gate_built_hash {best}) as _gate_only
        from ({for_each_name}) as named where _gate_first = 1"""
    return f"select _gate_built_hash, _gate_row_hash, _gate_day from ({for_each_row}) as paired where _gate_only = 1"


def last_set_aside(tables: ModelTables, window: Window | None, paired: str | None = None) -> str:
    """For a `from`: the quarantine's rows, with their raw values, under the names that the queue has for them.

    `paired` holds `pairs`, if they have been worked out. `_gate_built_hash` is the hash that `explain` shows.
    """
    engine, rows = tables.engine, tables.quarantine.sql
    last_hash = "bad._gate_row_hash"
    if tables.stamp.repairs.applied:
        rows = overlaid(tables, rows, f"_gate_side = 'before' and {laid_by_last_build(tables)}", ["_gate_reason"])
        last_hash = engine.dialect.row_hash(tables.hashed, "bad")
    if paired is None and tables.queue in tables.present:
        paired = f"({pairs(tables)})"
    paired = paired or "(select '' as _gate_built_hash, '' as _gate_row_hash, cast(null as date) as _gate_day)"
    about = " ".join(f"when {engine.literal(reason)} then {tables.listing(names)}" for reason, names in tables.stamp.traits.about.items())
    is_erased = is_blank(tables.columns) if tables.erased in tables.present else "false"
    return f"""(
        select
            {column_list(tables.columns)},
            _gate_reason,
            bad._gate_row_hash as _gate_built_hash,
            coalesce(paired._gate_row_hash, bad._gate_row_hash) as _gate_row_hash,
            case when {is_erased} then bad._gate_row_hash else {last_hash} end as _gate_last_hash,
            {tables.listing(names_of(tables.hashed))} as _gate_hashed,
            coalesce(paired._gate_day, {tables.day(window)}) as _gate_day,
            cast({f"case _gate_reason {about} end" if about else "null"} as text) as _gate_about,
            count(*) over (partition by bad._gate_row_hash) as _gate_deliveries,
            {is_erased} as _gate_is_blank
        from {rows} as bad
        left join (select * from {paired} as found) as paired on paired._gate_built_hash = bad._gate_row_hash
    )"""


def outcomes(tables: ModelTables, lapsed: bool) -> str:
    """SQL for the repairs that the last build laid over its input, or with `lapsed` those that it found a newer row for."""
    counts = tables.stamp.repairs
    if not (counts.lapsed if lapsed else counts.applied):
        return "select 0 as _gate_fix_id, '' as _gate_row_hash where false"
    # Where none lapsed, all that it lists were applied.
    which = f"_gate_outcome {'=' if lapsed else '<>'} 'lapsed'" if counts.lapsed else "true"
    return f"select _gate_fix_id, _gate_row_hash from {tables.applied} where {which}"


def laid_by_last_build(tables: ModelTables, lapsed: bool = False) -> str:
    """SQL on a row of the repairs, called `kept`."""
    same = "built._gate_fix_id = kept._gate_fix_id and built._gate_row_hash = kept._gate_row_hash"
    return f"exists (select 1 from ({outcomes(tables, lapsed)}) as built where {same})"


def standing(tables: ModelTables, side: str) -> str:
    """SQL on `kept`: one side of a repair that is in force, and that no newer row has overtaken."""
    return f"_gate_action = 'repair' and _gate_side = '{side}' and {IN_FORCE} and not {laid_by_last_build(tables, lapsed=True)}"


def overlaid(tables: ModelTables, rows: str, sides: str, ours: list[str]) -> str:
    """For a `from`: `rows`, with the cells that their repairs set as they are in the repairs' rows that meet `sides`.

    It keeps the model's columns, `_gate_row_hash` and those of `ours`.
    """
    if tables.repairs not in tables.present:
        return rows
    return with_cells_of(tables, rows, tables.rows_of(tables.repairs, sides), ours)


def with_cells_of(tables: ModelTables, rows: str, edits: str, ours: list[str]) -> str:
    """Like `overlaid`, for any `edits` that have the model's columns, `_gate_row_hash` and `_gate_set`."""
    sets = [text for (text,) in tables.engine.rows(f"select distinct _gate_set from {edits} as edit")]
    values = []
    for column in tables.columns:
        setting = tables.engine.literals(text for text in sets if column.name in json.loads(text))
        values.append(f"case when edit._gate_set in ({setting}) then edit.{column.sql} else under.{column.sql} end as {column.sql}")
    return f"""(
        select {", ".join(values + [f"under.{name}" for name in ("_gate_row_hash", *ours)])}
        from {rows} as under
        left join {edits} as edit on edit._gate_row_hash = under._gate_row_hash
    )"""


def unqueued(tables: ModelTables, window: Window | None) -> str:
    """For a `from`: the rows of the last build that no publish has queued."""
    queued = is_absent("held", f"select _gate_row_hash from {tables.queue}") if tables.queue in tables.present else "true"
    return f"(select * from {last_set_aside(tables, window)} as held where {queued})"
