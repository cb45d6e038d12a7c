"""Export the rows that wait, and turn the `set_` cells that an owner filled in that file into repairs."""

import json
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from dbt_gate.errors import DatabaseError, GateError
from dbt_gate.facts.tables import Column, names_of, without
from dbt_gate.facts.window import Window
from dbt_gate.queue import choosing
from dbt_gate.queue.cells import NULL, UnclearCellError, value_of
from dbt_gate.queue.repairing import Repaired, Repairer
from dbt_gate.queue.sheet import LIMITS, MAX_ROWS, SET, Line, Sheet, read_sheet, write_sheet
from dbt_gate.queue.tables import ModelTables
from dbt_gate.queue.values import fitting, misfit, shown_text

FAULTS_NAMED = 10
CHARACTERS_QUOTED = 40
WHERE_REPAIRS_GO = f"Type each new value, or {NULL}, under {SET}<column>, and add that column if it is missing."


@dataclass(frozen=True)
class Edit:
    line: Line
    column: Column
    before: str | None
    after: str | None
    #: The text to cast, once `after` is known to fit.
    spelling: str | None = None


def export(tables: ModelTables, window: Window | None, where: str, path: Path) -> int:
    """Rows are shown with the repairs that they already have."""
    columns = _exported_columns(tables)
    rows = choosing.as_repaired(tables, f"({choosing.newest(choosing.waiting(tables, window), 'not _gate_is_blank')})")
    order = ", ".join(["_gate_day", "_gate_reason", *(tables.engine.dialect.comparable(column, "shown") for column in tables.key)])
    try:
        found = tables.engine.rows(f"""
            select coalesce(_gate_about, _gate_hashed), _gate_row_hash, _gate_reason, cast(_gate_day as text), {_texts(tables, columns)}
            from {rows} as shown
            where {where}
            order by {order}, _gate_row_hash
            limit {MAX_ROWS + 1}""")
    except DatabaseError as error:
        raise choosing.BadConditionError(tables.model.label, error) from None
    if len(found) > MAX_ROWS:
        raise GateError(f"There are too many rows to export. {LIMITS}: choose fewer with --day, --reason or --where.")
    at_issue = {name for listed, *_ in found for name in json.loads(listed or "[]")}
    write_sheet(path, names_of(columns), at_issue, [row for _, *row in found])
    return len(found)


def repair_from(repairer: Repairer, path: Path, why: str) -> Repaired:
    """All of the file's edits, or none."""
    tables, engine = repairer.tables, repairer.engine
    sheet = read_sheet(path, names_of(_exported_columns(tables)))
    lines = [line for line in sheet.lines if line.cells]
    if not lines:
        raise GateError(
            f"{sheet.label} has no {SET} value, so nothing was changed. Edits in other columns are not read. {WHERE_REPAIRS_GO}"
        )
    repairable = f"""(
        select * from {choosing.waiting(tables, repairer.window)} as waiting
        union all select * from {choosing.repaired(tables)} as repaired
    )"""
    named = engine.scratch("named", choosing.newest(repairable, f"_gate_row_hash in ({engine.literals(line.name for line in lines)})"))
    shown = f"select _gate_row_hash, {_texts(tables, tables.columns)} from {choosing.as_repaired(tables, named)} as shown"
    current = {name: dict(zip(tables.columns, texts, strict=True)) for name, *texts in engine.rows(f"{shown} where not _gate_is_blank")}

    typed, unclear = _read_edits(sheet, current)
    edits, refused = _checked(tables, typed)
    if faults := unclear + refused:
        more = [f"And {len(faults) - FAULTS_NAMED:,} more."] if len(faults) > FAULTS_NAMED else []
        raise GateError("\n".join([f"Nothing was changed. In {sheet.label}:", *faults[:FAULTS_NAMED], *more]))
    if not edits:
        raise GateError(f"The rows already have each {SET} value of {sheet.label}, so nothing was changed.")

    edited = engine.scratch("sheet", _edits_sql(tables, edits))
    chosen = engine.scratch("chosen", f"select * from {named} where _gate_row_hash in (select _gate_row_hash from {edited})")
    repairer.record_repairs(chosen, f"select * from {edited}", why)
    changes = tuple(
        {"row": edit.line.number, "_gate_row_hash": edit.line.name, "column": edit.column.name, "before": edit.before, "after": edit.after}
        for edit in edits
    )
    titles = ", ".join(sorted({SET + edit.column.name for edit in typed}))
    return replace(repairer.summary(chosen, f"Repairs were read from {titles} alone."), changes=changes)


def _read_edits(sheet: Sheet, current: Mapping[str, Mapping[Column, str | None]]) -> tuple[list[Edit], list[str]]:
    """What the filled cells say, and the faults. `current` has the values of each row that can be repaired, by its name."""
    edits, faults = [], []
    for line in sheet.lines:
        if line.cells and line.name not in current:
            faults.append(f"Row {line.number} is no longer open, held or repaired, or is another model's. Delete it from the file.")
        for column, before in current.get(line.name, {}).items():
            if column.name not in line.cells:
                continue
            try:
                after = value_of(line.cells[column.name], column.kind, before, sheet.decimal_comma)
                edits.append(Edit(line, column, before, after))
            except UnclearCellError as unclear:
                faults.append(_fault(line, column, f"{unclear}."))
    return edits, faults


def _checked(tables: ModelTables, typed: list[Edit]) -> tuple[list[Edit], list[str]]:
    """The edits that change a value, each with the spelling to cast, and the faults."""
    texts = defaultdict(set)
    for edit in typed:
        if edit.after is not None:
            texts[edit.column].add(edit.after)
    values = {column: fitting(tables.engine, column, each) for column, each in texts.items()}

    edits, faults = [], []
    for edit in typed:
        spelling = shown = None
        if edit.after is not None:
            value = values[edit.column].get(edit.after)
            if value is None:
                faults.append(_fault(edit.line, edit.column, misfit(edit.column)))
                continue
            spelling, shown = value.spelling, value.shown
        if shown == edit.before:
            continue
        if edit.line.was_exported(edit.column.name, edit.before or ""):
            edits.append(replace(edit, after=shown, spelling=spelling))
        else:
            faults.append(_fault(edit.line, edit.column, "would replace a value that has changed since the export. Export it again."))
    return edits, faults


def _fault(line: Line, column: Column, cause: str) -> str:
    cell = line.cells[column.name].strip()
    quoted = cell if len(cell) <= CHARACTERS_QUOTED else f"{cell[:CHARACTERS_QUOTED]}..."
    return f"Row {line.number}, {SET}{column.name}: `{quoted}` {cause}"


def _edits_sql(tables: ModelTables, edits: list[Edit]) -> str:
    changed: dict[str, dict[Column, str | None]] = defaultdict(dict)
    for edit in edits:
        changed[edit.line.name][edit.column] = edit.spelling
    aliases = {column: f"value_{place}" for place, column in enumerate({edit.column for edit in edits})}
    rows = [
        f"({tables.engine.literals([name, *map(cells.get, aliases)])}, {tables.listing(names_of(cells))})"
        for name, cells in changed.items()
    ]
    typed = ", ".join(f"cast({aliases.get(column, 'null')} as {column.type}) as {column.sql}" for column in tables.columns)
    names = ", ".join(["_gate_row_hash", *aliases.values(), "_gate_set"])
    return f"select {typed}, _gate_row_hash, _gate_set from (values {', '.join(rows)}) as sheet ({names})"


def _exported_columns(tables: ModelTables) -> list[Column]:
    return without(tables.columns, tables.stamp.traits.build_time)


def _texts(tables: ModelTables, columns: list[Column]) -> str:
    return ", ".join(shown_text(tables.engine, column) for column in columns)
