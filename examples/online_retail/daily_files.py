"""Read the shop's daily files as text. Whether a value is right is for the gate to say; this only refuses a file of the wrong shape."""

import csv
import gzip
import io
import re
import zlib
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from pathlib import Path

HEADER = ("InvoiceNo", "StockCode", "Description", "Quantity", "InvoiceDate", "UnitPrice", "CustomerID", "Country")
COLUMNS = ("line_no", "invoice_no", "stock_code", "description", "quantity", "invoice_date", "unit_price", "customer_id", "country")
SEPARATORS = ",;\t|"
NUMBER = re.compile(r"[-+]?[0-9]{1,9}([.][0-9]{1,6})?")

SATURDAY = 5
HOLIDAYS = {
    *(date(2010, 12, day) for day in range(24, 32)),
    *(date(2011, 1, day) for day in range(1, 4)),
    *(date(2011, 4, day) for day in (22, 24, 25, 29)),
    *(date(2011, 5, 2), date(2011, 5, 30), date(2011, 8, 29)),
}

#: The values of COLUMNS: its number among the file's rows, and its cells. An empty cell is None.
Line = tuple[str | None, ...]


class Refused(Exception):
    """A day that cannot be loaded. The message gives the cause."""


@dataclass(frozen=True)
class Delivery:
    day: date
    #: None on a day when the shop was closed.
    file_name: str | None
    lines: list[Line]

    @property
    def net_pence(self) -> Decimal:
        """The control total: quantity times price over the lines where both are numbers, worked out apart from the SQL."""
        quantity, price = COLUMNS.index("quantity"), COLUMNS.index("unit_price")
        pairs = [(line[quantity] or "", line[price] or "") for line in self.lines]
        return sum((100 * Decimal(a) * Decimal(b) for a, b in pairs if NUMBER.fullmatch(a) and NUMBER.fullmatch(b)), Decimal(0))


def delivery_of(folder: Path, day: date) -> Delivery:
    files = [file for file in folder.iterdir() if file.name.lower() in (f"{day}.csv", f"{day}.csv.gz")]
    if len(files) > 1:
        raise Refused(f"there are several files for it: {', '.join(sorted(file.name for file in files))}. Leave one.")
    if files:
        return Delivery(day, files[0].name, read_lines(files[0]))
    if day.weekday() == SATURDAY or day in HOLIDAYS:
        return Delivery(day, None, [])
    raise Refused(f"there is no {day}.csv or {day}.csv.gz in {folder}. If the shop was closed, add the day to HOLIDAYS in daily_files.py.")


def read_lines(file: Path) -> list[Line]:
    text = text_of(file)
    skipped, header_line = next(((n, line) for n, line in enumerate(text) if names_a_column(line)), (None, ""))
    if skipped is None:
        raise Refused(f"{file.name} has no header. It needs the columns {', '.join(HEADER)}.")
    rows = csv.reader(text[skipped:], delimiter=max(SEPARATORS, key=header_line.count), skipinitialspace=True, strict=True)

    lines: list[Line] = []
    try:
        header = next(rows)
        places = places_in(header, file)
        for row in filter(lambda row: "".join(row).strip(), rows):
            if len(row) != len(header):
                raise csv.Error(f"{len(row)} values under a header of {len(header)}")
            cells = (row[place].replace("\N{NO-BREAK SPACE}", " ").strip() or None for place in places)
            lines.append((str(len(lines) + 1), *cells))
    except csv.Error as error:
        raise Refused(f"{file.name} is not valid CSV at line {skipped + rows.line_num}: {error}.") from None
    if not lines:
        raise Refused(f"{file.name} has a header and no rows.")
    return lines


def text_of(file: Path) -> list[str]:
    try:
        content = gzip.decompress(file.read_bytes()) if file.suffix.lower() == ".gz" else file.read_bytes()
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise Refused(f"{file.name} is not UTF-8. Save it as CSV UTF-8.") from None
    except (OSError, EOFError, zlib.error) as error:
        raise Refused(f"{file.name} cannot be read: {error}.") from None
    if "\0" in text:
        raise Refused(f"{file.name} holds NUL bytes, so it is not UTF-8 text. Save it as CSV UTF-8.")
    return list(io.StringIO(text, newline=""))


def names_a_column(line: str) -> bool:
    """Finds the header below any title rows."""
    return any(plain(cell) in map(plain, HEADER) for cell in re.split(f"[{SEPARATORS}]", line))


def places_in(header: list[str], file: Path) -> list[int]:
    """Where each of HEADER is. Other columns are not loaded."""
    found = [plain(name) for name in header]
    if missing := [name for name in HEADER if plain(name) not in found]:
        others = [repr(name) for name in header if plain(name) and plain(name) not in map(plain, HEADER)]
        raise Refused(f"{file.name} has no column {', '.join(missing)}." + (f" Was it renamed to {', '.join(others)}?" if others else ""))
    if repeated := [name for name in HEADER if found.count(plain(name)) > 1]:
        raise Refused(f"{file.name} has more than one column {', '.join(repeated)}.")
    return [found.index(plain(name)) for name in HEADER]


def plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()
