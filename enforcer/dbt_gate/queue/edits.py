"""Export the rows that wait, and turn the cells that an owner changed in that file into repairs."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from dbt_gate.errors import DatabaseError, GateError
from dbt_gate.facts.tables import Column, names_of, without
from dbt_gate.facts.window import Window
from dbt_gate.queue import choosing
from dbt_gate.queue.cells import UnclearCellError, is_respelt, is_same, meant, unguarded
from dbt_gate.queue.fixes import Fixed, Fixes
from dbt_gate.queue.sheet import LIMITS, MAX_ROWS, Line, Sheet, read_sheet, write_sheet
from dbt_gate.queue.tables import ModelTables
from dbt_gate.queue.values import fitting, misfit

FAULTS_NAMED, ROWS_NAMED = 10, 3


@dataclass(frozen=True)
class Edit:
    line: Line
    column: Column
    before: str | None
    after: str | None

    @property
    def place(self) -> str:
        return _place(self.line, self.column)


@dataclass
class Reading:
    """What a file asks for."""

    edits: list[Edit] = field(default_factory=list)
    #: By column, the rows of the cells that are left alone.
    respelt: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    faults: list[str] = field(default_factory=list)

    @property
    def note(self) -> str:
        if not self.respelt:
            return ""
        places = [f"row{'s' * (len(rows) > 1)} {_some(rows, ', ', ROWS_NAMED)}, column `{name}`" for name, rows in self.respelt.items()]
        return f"Left alone, as a spreadsheet's own spelling: {'; '.join(places)}. If one is meant, save it with an apostrophe in front."


def export(tables: ModelTables, window: Window | None, where: str, path: Path) -> int:
    """Rows are shown with the repairs that they already have."""
    columns = _exported_columns(tables)
    rows = choosing.as_mended(tables, f"({choosing.newest(choosing.waiting(tables, window), 'not _gate_is_blank')})")
    order = ", ".join(["_gate_day", "_gate_reason", *(tables.engine.dialect.comparable(column, "shown") for column in tables.key)])
    try:
        found = tables.engine.rows(f"""
            select _gate_row_hash, _gate_reason, cast(_gate_day as text), {_texts(tables, columns)}
            from {rows} as shown
            where {where}
            order by {order}, _gate_row_hash
            limit {MAX_ROWS + 1}""")
    except DatabaseError as error:
        raise choosing.BadConditionError(tables.model.label, error) from None
    if len(found) > MAX_ROWS:
        raise GateError(f"There are too many rows to export. {LIMITS}: choose fewer with --day, --reason or --where.")
    write_sheet(path, names_of(columns), found)
    return len(found)


def repair_from(fixes: Fixes, path: Path, why: str) -> Fixed:
    """All of the file's edits, or none."""
    tables, engine = fixes.tables, fixes.engine
    sheet = read_sheet(path, names_of(_exported_columns(tables)))
    mendable = f"""(
        select * from {choosing.waiting(tables, fixes.window)} as waiting
        union all select * from {choosing.repaired(tables)} as repaired
    )"""
    named = engine.scratch("named", choosing.newest(mendable, f"_gate_row_hash in ({engine.literals(line.name for line in sheet.lines)})"))
    shown = f"select _gate_row_hash, {_texts(tables, tables.columns)} from {choosing.as_mended(tables, named)} as shown"
    current = {name: dict(zip(tables.columns, texts, strict=True)) for name, *texts in engine.rows(f"{shown} where not _gate_is_blank")}

    reading = read_edits(sheet, current)
    spellings = _spellings(tables, reading)
    if reading.faults:
        raise GateError(f"Nothing was changed. In {sheet.label}: {_some(reading.faults, ' ', FAULTS_NAMED)}")
    if not reading.edits:
        raise GateError(f"No cell of {sheet.label} asks for a change, so nothing was changed. {reading.note}".strip())

    edits = engine.scratch("sheet", _edits_sql(tables, reading.edits, spellings))
    chosen = engine.scratch("chosen", f"select * from {named} where _gate_row_hash in (select _gate_row_hash from {edits})")
    fixes.record_repairs(chosen, f"select * from {edits}", why)
    changes = tuple(
        {"row": edit.line.number, "_gate_row_hash": edit.line.name, "column": edit.column.name, "before": edit.before, "after": edit.after}
        for edit in reading.edits
    )
    return replace(fixes.summary(chosen, reading.note), changes=changes)


def read_edits(sheet: Sheet, current: Mapping[str, Mapping[Column, str | None]]) -> Reading:
    """`current` has the text of each cell of each row that can be mended, by the row's name."""
    reading = Reading()
    for line in sheet.lines:
        touched = {
            column: cell
            for column, cell in line.cells.items()
            if not any(line.was_exported(column, text) for text in (cell, unguarded(cell), unguarded(cell.strip())))
        }
        if touched and line.name not in current:
            reading.faults.append(f"Row {line.number} is no longer open, held or repaired, or is another model's. Delete it from the file.")
            continue
        for column, now in current.get(line.name, {}).items():
            if column.name in touched:
                _read_cell(reading, line, column, now, sheet.decimal_comma)
    return reading


def _read_cell(reading: Reading, line: Line, column: Column, now: str | None, decimal_comma: bool) -> None:
    cell, original, place = line.cells[column.name], now or "", _place(line, column)
    if is_same(cell, original, column.kind):
        return
    if is_respelt(cell, original):
        reading.respelt[column.name].append(str(line.number))
    elif not line.was_exported(column.name, original):
        reading.faults.append(f"The value of {place} has changed in the queue since this file was exported. Export it again.")
    else:
        try:
            reading.edits.append(Edit(line, column, now, meant(cell, original, column.kind, decimal_comma)))
        except UnclearCellError as unclear:
            reading.faults.append(f"The cell in {place} {unclear}.")


def _spellings(tables: ModelTables, reading: Reading) -> dict[Column, dict[str, str]]:
    """How to cast each new value. One that does not fit its column becomes a fault."""
    values = defaultdict(set)
    for edit in reading.edits:
        if edit.after is not None:
            values[edit.column].add(edit.after)
    spellings = {column: fitting(tables.engine, column, texts) for column, texts in values.items()}
    for edit in reading.edits:
        if edit.after is not None and edit.after not in spellings[edit.column]:
            reading.faults.append(f"The cell in {edit.place} {misfit(edit.column)}")
    return spellings


def _edits_sql(tables: ModelTables, edits: list[Edit], spellings: Mapping[Column, Mapping[str, str]]) -> str:
    changed: dict[str, dict[Column, str | None]] = defaultdict(dict)
    for edit in edits:
        changed[edit.line.name][edit.column] = None if edit.after is None else spellings[edit.column][edit.after]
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
    texts = []
    for column in columns:
        text = tables.engine.dialect.canonical_text(column, "shown")
        texts.append(f"replace({text}, 'T', ' ')" if column.kind.startswith("timestamp") else text)
    return ", ".join(texts)


def _place(line: Line, column: Column) -> str:
    return f"row {line.number}, column `{column.name}`"


def _some(items: list[str], separator: str, limit: int) -> str:
    return separator.join(items[:limit]) + (f" and {len(items) - limit:,} more" if len(items) > limit else "")
