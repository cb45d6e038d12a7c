"""The CSV file that a queue is exported to, and repaired from."""

import csv
import hashlib
import io
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

from dbt_gate.errors import GateError, unknown
from dbt_gate.queue.cells import guarded

MAX_ROWS = 10_000
MAX_BYTES = 20_000_000
LIMITS = f"A file holds at most {MAX_ROWS:,} rows and {MAX_BYTES // 1_000_000} MB"

NAME = "_gate_row_hash"
#: A digest of each cell as it was exported, which shows whether its value has changed in the warehouse since.
EXPORTED = "_gate_exported"
#: For the reader only.
CONTEXT = ("_gate_reason", "_gate_day")
#: A title that begins with this always holds repairs. No other column's values are read.
SET = "set_"
DIGEST_LENGTH = 8


@dataclass(frozen=True)
class Line:
    #: As a spreadsheet numbers it.
    number: int
    name: str
    #: The `set_` cells that are filled, by the name of the model's column.
    cells: Mapping[str, str]
    exported: frozenset[str]

    def was_exported(self, column: str, text: str) -> bool:
        return _digest(self.name, column, text) in self.exported


@dataclass(frozen=True)
class Sheet:
    label: str
    lines: list[Line]
    #: Whether it was saved where 1234.5 may be written 1.234,5.
    decimal_comma: bool


def write_sheet(path: Path, columns: Sequence[str], at_issue: Collection[str], rows: Iterable[Sequence[str | None]]) -> None:
    """Each row has its name, its context and its columns, as text. A column at issue is followed by an empty `set_` column."""
    titles = [NAME, *CONTEXT]
    for column in columns:
        titles.append(f"({column})" if _folded(column).startswith(SET) else column)
        if column in at_issue:
            titles.append(SET + column)

    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(map(guarded, [*titles, EXPORTED]))
    for row in rows:
        name, reason, day, *values = (cell or "" for cell in row)
        cells, digests = [name, reason, day], "x"
        for column, value in zip(columns, values, strict=True):
            cells += [value, ""] if column in at_issue else [value]
            digests += _digest(name, column, value)
        writer.writerow(map(guarded, [*cells, digests]))
    # Without the mark, Excel reads UTF-8 as the local code page.
    content = text.getvalue().encode("utf-8-sig")
    if len(content) > MAX_BYTES:
        raise GateError(f"These rows are too large to export. {LIMITS}: choose fewer with --day, --reason or --where.")
    try:
        path.touch(mode=0o600)
        path.write_bytes(content)
    except OSError as error:
        raise GateError(f"{path} cannot be written: {error.strerror}.") from None


def read_sheet(path: Path, columns: Sequence[str]) -> Sheet:
    """It may have lost columns and rows, and have them in any order."""
    text = _text_of(path)
    beside = re.search(rf'(?i){NAME}[" ]*([,;\t|])|([,;\t|])[" ]*{NAME}', text)
    if not beside:
        raise GateError(f"{path.name} has no column {NAME}. Start from the file that `quarantine export` writes.")
    separator = beside[1] or beside[2]
    records = _records(path, text, separator)
    titles = next((record for _, record in records if NAME in map(_folded, record)), [])
    places = _places(path, titles, columns)

    lines: dict[str, Line] = {}
    for number, record in records:
        if not any(cell.strip() for cell in record) or record == titles:
            continue
        line = _line(path, number, titles, places, record)
        if line.name in lines:
            raise GateError(f"{path.name} has one row twice, in rows {lines[line.name].number} and {number}. Delete one.")
        lines[line.name] = line
        if len(lines) > MAX_ROWS:
            raise GateError(f"{path.name} has too many rows. {LIMITS}.")
    return Sheet(path.name, list(lines.values()), decimal_comma=separator != ",")


def _text_of(path: Path) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise GateError(f"{path.name} is too large. {LIMITS}.")
        return content.decode("utf-8-sig")
    except OSError as error:
        raise GateError(f"{path} cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise GateError(f"{path.name} is not UTF-8 text. Save it as CSV UTF-8.") from None


def _records(path: Path, text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    csv.field_size_limit(MAX_BYTES)
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=True)
    try:
        yield from enumerate(reader, 1)
    except csv.Error as error:
        raise GateError(f"{path.name} is not CSV at line {reader.line_num}: {error}. Check its quotes.") from None


def _places(path: Path, titles: Sequence[str], columns: Sequence[str]) -> dict[str, int]:
    """Where a record has its name, its digests, and the repairs of each column that has a `set_` title."""
    places: dict[str, int] = {}
    for place, title in enumerate(titles):
        name = _folded(title)
        if name.startswith(SET):
            name = _column_set_by(path, title, columns)
        elif name not in (NAME, EXPORTED):
            continue
        if name in places:
            raise GateError(f"{path.name} has the column `{title}` twice. Delete one.")
        places[name] = place
    for name in (NAME, EXPORTED):
        if name not in places:
            raise GateError(f"{path.name} has lost the column {name}. Export it again, and keep that column.")
    return places


def _column_set_by(path: Path, title: str, columns: Sequence[str]) -> str:
    known = {guarded(SET + column): column for column in columns}
    if title in known:
        return known[title]
    alike = [column for known_title, column in known.items() if _folded(known_title) == _folded(title)]
    if len(alike) != 1:
        raise GateError(f"{path.name}: {unknown('column', title, known)} Change its title, or delete it.")
    return alike[0]


def _line(path: Path, number: int, titles: Sequence[str], places: Mapping[str, int], record: Sequence[str]) -> Line:
    padded = list(zip_longest(titles, record, fillvalue=""))
    if any(cell.strip() and not title.strip() for title, cell in padded):
        raise GateError(f"{path.name}, row {number} has a cell under no title. Give it one, or quote the value that it is part of.")
    cells = {column: padded[place][1] for column, place in places.items()}
    name = cells.pop(NAME).strip().lower()
    digests = cells.pop(EXPORTED).strip().lower()
    for column, text, pattern in ((NAME, name, "[0-9a-f]{32}"), (EXPORTED, digests, f"x([0-9a-f]{{{DIGEST_LENGTH}}})*")):
        if not re.fullmatch(pattern, text):
            raise GateError(
                f"{path.name}, row {number}, column `{column}` is not as it was exported. Delete a row that was added, or export it again."
            )
    filled = {column: cell for column, cell in cells.items() if cell.strip()}
    return Line(number, name, filled, frozenset(re.findall(f".{{{DIGEST_LENGTH}}}", digests[1:])))


def _folded(title: str) -> str:
    return re.sub(r"[\s-]+", "_", title.strip().lower())


def _digest(name: str, column: str, text: str) -> str:
    return hashlib.sha256(repr((name, column, text)).encode()).hexdigest()[:DIGEST_LENGTH]
