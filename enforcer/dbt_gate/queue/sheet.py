"""The CSV file that a queue is exported to, and mended from."""

import csv
import hashlib
import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from dbt_gate.errors import GateError, unknown
from dbt_gate.queue.cells import guarded, unguarded

MAX_ROWS = 10_000
MAX_BYTES = 20_000_000
LIMITS = f"A file holds at most {MAX_ROWS:,} rows and {MAX_BYTES // 1_000_000} MB"

NAME = "_gate_row_hash"
#: A digest of each cell as it was exported, which tells an edit from a value that has changed in the warehouse since.
EXPORTED = "_gate_exported"
#: For the reader only.
CONTEXT = ("_gate_reason", "_gate_day")
#: Stands for a column that the owner has added.
OWN = "_gate_own"
DIGEST_LENGTH = 8


@dataclass(frozen=True)
class Line:
    #: As a spreadsheet numbers it.
    number: int
    name: str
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


def write_sheet(path: Path, columns: Sequence[str], rows: Iterable[Sequence[str | None]]) -> None:
    """Each row has its name, its context and its columns, as text."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(map(guarded, [NAME, *CONTEXT, *columns, EXPORTED]))
    for row in rows:
        cells = [cell or "" for cell in row]
        digests = "".join(_digest(cells[0], column, cell) for column, cell in zip(columns, cells[1 + len(CONTEXT) :], strict=True))
        writer.writerow([*map(guarded, cells), f"x{digests}"])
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
    header = _header(path, titles, columns)

    lines: dict[str, Line] = {}
    for number, record in records:
        if not any(cell.strip() for cell in record) or record == titles:
            continue
        line = _line(path, number, header, record)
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
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator)
    try:
        yield from enumerate(reader, 1)
    except csv.Error as error:
        raise GateError(f"{path.name} is not CSV at line {reader.line_num}: {error}.") from None


def _header(path: Path, titles: Sequence[str], columns: Sequence[str]) -> list[str]:
    """The column of each title. An owner's own column is let be, unless it may be one of the model's under another title."""
    known = [NAME, *CONTEXT, *columns, EXPORTED, ""]
    folded = {_folded(name): name for name in known}
    header = [title if title in known else folded.get(_folded(title), OWN) for title in titles]
    for title, name in zip(titles, header, strict=True):
        if name == OWN and not set(columns) <= set(header):
            raise GateError(f"{path.name}: {unknown('column', title, columns)} Mend its title, or delete it.")
        if name not in ("", OWN) and header.count(name) > 1:
            raise GateError(f"{path.name} has the column `{name}` twice. Delete one.")
    for name in (NAME, EXPORTED):
        if name not in header:
            raise GateError(f"{path.name} has lost the column {name}. Export it again, and keep that column.")
    return header


def _line(path: Path, number: int, header: Sequence[str], record: Sequence[str]) -> Line:
    cells = dict(zip(header, record, strict=False))
    stray = [cell for place, cell in enumerate(record) if place >= len(header) or not header[place]]
    if any(cell.strip() for cell in stray) or set(header) - {"", OWN} - set(cells):
        raise GateError(f"{path.name}, row {number} does not have one cell for each column of the header.")
    name, digests = cells[NAME].strip().lower(), cells[EXPORTED].strip().lower()
    for column, text, pattern in ((NAME, name, "[0-9a-f]{32}"), (EXPORTED, digests, f"x([0-9a-f]{{{DIGEST_LENGTH}}})*")):
        if not re.fullmatch(pattern, text):
            raise GateError(f"{path.name}, row {number}, column `{column}` is not as it was exported. Rows can be mended, and not added.")
    given = {column: cell for column, cell in cells.items() if column not in (NAME, *CONTEXT, EXPORTED, "", OWN)}
    return Line(number, name, given, frozenset(re.findall(f".{{{DIGEST_LENGTH}}}", digests[1:])))


def _folded(title: str) -> str:
    return re.sub(r"[\s-]+", "_", unguarded(title.strip()).lower())


def _digest(name: str, column: str, text: str) -> str:
    return hashlib.sha256(repr((name, column, text)).encode()).hexdigest()[:DIGEST_LENGTH]
