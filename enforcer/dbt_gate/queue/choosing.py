"""The rows that an owner can repair, and those of them that a command is about."""

import re
from dataclasses import dataclass

from dbt_gate.errors import DatabaseError, GateError
from dbt_gate.facts.tables import column_list
from dbt_gate.facts.window import Window
from dbt_gate.queue.recognising import last_set_aside, overlaid, same_key, standing
from dbt_gate.queue.tables import ModelTables, is_absent

#: What every source of rows has beside the model's columns and `_gate_row_hash`.
DETAILS = [
    *("_gate_built_hash", "_gate_last_hash", "_gate_hashed", "_gate_day", "_gate_about", "_gate_deliveries", "_gate_reason"),
    *("_gate_unfit", "_gate_is_blank", "_gate_source"),
]
#: `_gate_source`: where a row's values come from, the newest first.
BUILD, QUEUE, PUBLISHED, REPAIR = range(4)


class BadConditionError(GateError):
    def __init__(self, label: str, error: DatabaseError) -> None:
        super().__init__(f"--where is not a condition on the columns of {label}. {error}")


class NoSuchRowError(GateError):
    """The choice is well formed, and names nothing."""


@dataclass(frozen=True)
class Choice:
    """Which rows a command is about: by hash, or the start of one, or by SQL over their columns."""

    hashes: tuple[str, ...] = ()
    where: str | None = None


def set_aside(tables: ModelTables, window: Window | None) -> str:
    """For a `from`: the raw rows of the last build, which may be held, and the open ones of the queue. A row may be in both."""
    sources = [_source(tables, last_set_aside(tables, window), BUILD, _gate_unfit="''")]
    if tables.queue in tables.present:
        sources.append(_stored_source(tables, tables.rows_of(tables.queue, "_gate_state = 'open'"), QUEUE))
    return f"({' union all '.join(sources)})"


def waiting(tables: ModelTables, window: Window | None) -> str:
    """For a `from`: those of them that have not been rejected."""
    rejected = f"select _gate_row_hash from {tables.repairs} where _gate_action = 'reject'"
    unsettled = is_absent("bad", rejected) if tables.repairs in tables.present else "true"
    return f"(select * from {set_aside(tables, window)} as bad where {unsettled})"


def repaired(tables: ModelTables) -> str:
    """For a `from`: the raw rows of the repairs in force. Their other columns may have changed since, and a published row shows how."""
    before = standing(tables, "before")
    sources = [_stored_source(tables, tables.rows_of(tables.repairs, before), REPAIR, _gate_reason="cast(null as text)")]
    publish = tables.model.publish
    if tables.key and publish and tables.engine.exists(publish.table):
        kept = ["_gate_last_hash", "_gate_hashed", "_gate_day", "_gate_about", "_gate_deliveries"]
        current = f"""(
            select new_row.*, {", ".join(f"old_row.{name}" for name in ["_gate_row_hash", *kept])}
            from {tables.rows_of(tables.repairs, f"{standing(tables, 'after')} and _gate_state = 'published'")} as old_row
            join (select {tables.copies.typed(publish.table, tables.columns)} from {publish.table} as kept) as new_row on {same_key(tables)}
        )"""
        raw = overlaid(tables, current, before, [*kept, "_gate_unfit"])
        sources.append(_stored_source(tables, raw, PUBLISHED, _gate_reason="cast(null as text)", _gate_is_blank="false"))
    return f"({' union all '.join(sources)})"


def as_repaired(tables: ModelTables, rows: str) -> str:
    """For a `from`: raw rows, as their repairs would have them."""
    return overlaid(tables, rows, standing(tables, "after"), DETAILS)


def newest(rows: str, where: str = "true") -> str:
    """SQL for one row of each name."""
    rank = "row_number() over (partition by _gate_row_hash order by _gate_is_blank, _gate_source)"
    return f"select * from (select *, {rank} as _gate_rank from {rows} as versions where {where}) as ranked where _gate_rank = 1"


def choose(tables: ModelTables, choice: Choice, rows: str, among: str) -> str:
    """A scratch table of the chosen ones of `rows`. A condition may hold of a row as it came, or as it is repaired."""
    engine = tables.engine
    rows = engine.scratch("choices", f"select * from {rows} as choices")
    if choice.where:
        names = " union all ".join(
            f"select _gate_row_hash from {version} as bad where ({choice.where}\n)" for version in (rows, as_repaired(tables, rows))
        )
    else:
        names = engine.literals(_name_of(tables, start, rows, among) for start in choice.hashes)
    try:
        table = engine.scratch("chosen", newest(rows, f"_gate_row_hash in ({names})"))
    except DatabaseError as error:
        if not choice.where:
            raise
        raise BadConditionError(tables.model.label, error) from None
    if not engine.count(table):
        raise NoSuchRowError(f"--where matches none of {among}. Nothing was changed.")
    return table


def _name_of(tables: ModelTables, start: str, rows: str, among: str) -> str:
    like = f"_gate_row_hash like '{start.lower()}%' or _gate_built_hash like '{start.lower()}%'"
    usable = re.fullmatch("[0-9a-f]{6,32}", start.lower())
    found = tables.engine.rows(f"select distinct _gate_row_hash from {rows} where {like}") if usable else []
    commands = [tables.engine.dialect.call("command", f"{words} {tables.model.label}") for words in ("quarantine list", "explain")]
    listing = f"{' and '.join(commands)} show the hashes"
    if not found:
        raise NoSuchRowError(f"None of {among} has the hash `{start}`. {listing}.")
    if len(found) > 1:
        raise GateError(f"Several of {among} have the hash `{start}`. {listing}.")
    return str(found[0][0])


def _stored_source(tables: ModelTables, rows: str, source: int, **details: str) -> str:
    stored = {
        "_gate_built_hash": "_gate_row_hash",
        "_gate_last_hash": "coalesce(_gate_last_hash, _gate_row_hash)",
        "_gate_is_blank": "_gate_purged_at is not null",
    }
    return _source(tables, rows, source, **stored | details)


def _source(tables: ModelTables, rows: str, source: int, **details: str) -> str:
    """`details` has SQL for those that `rows` lack."""
    details["_gate_source"] = str(source)
    ours = ", ".join(f"{details.get(name, f'given.{name}')} as {name}" for name in DETAILS)
    return f"select {column_list(tables.columns)}, _gate_row_hash, {ours} from {rows} as given"
