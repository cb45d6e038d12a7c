"""What a cell of an exported file means once a spreadsheet has saved it."""

import pytest

from dbt_gate.errors import GateError
from dbt_gate.facts.tables import Column
from dbt_gate.queue import sheet
from dbt_gate.queue.cells import guarded, unguarded
from dbt_gate.queue.edits import read_edits
from dbt_gate.queue.sheet import read_sheet, write_sheet

NAME = "3fa1c2" + "0" * 26
SAME, RESPELT = "is the same", "is left alone"


@pytest.fixture
def file(tmp_path):
    return tmp_path / "a.csv"


def exported(file, original):
    write_sheet(file, ["Unit Price"], [(NAME, "bad", None, original)])
    return file.read_text(encoding="utf-8-sig")


def meaning(file, kind, original, cell, separator=","):
    digests = exported(file, original).split(",")[-1]
    quoted = cell.replace('"', '""')
    file.write_text(
        f'_gate_row_hash{separator}Unit Price{separator}_gate_exported\n{NAME}{separator}"{quoted}"{separator}{digests}', "utf-8"
    )
    reading = read_edits(read_sheet(file, ["Unit Price"]), {NAME: {Column("Unit Price", "", "", kind): original}})
    assert all("row 2, column `Unit Price`" in each for each in [*reading.faults, reading.note] if each)
    return [*reading.faults, *(edit.after for edit in reading.edits), *(RESPELT for _ in reading.respelt), SAME][0]


@pytest.mark.parametrize(
    "kind, original, cell, expected",
    [
        ("text", "=1+1", "'=1+1", SAME),
        ("text", "=1+1", "=1+1", SAME),
        ("text", "a\nb", "a\r\nb", SAME),
        ("text", None, " ", SAME),
        ("text", "USD", " USD ", SAME),
        ("decimal", "1.5", "1,50", SAME),
        ("integer", "1200", "1 200", SAME),
        ("boolean", "true", "TRUE", SAME),
        ("timestamp", "2026-03-02 10:30:00", "2026-03-02T10:30", SAME),
        ("text", "007", "7", RESPELT),
        ("text", "17850.0", "17850", RESPELT),
        ("text", "1.95", "1,95", RESPELT),
        ("text", "12E3", "1.20E+04", RESPELT),
        ("text", "1234567890123456789", "1234567890123450000", RESPELT),
        ("integer", "123456789012", "1.23457E+11", RESPELT),
        ("float", "0.12345678901234", "0.123456789", RESPELT),
        ("text", "true", "TRUE", RESPELT),
        ("text", "SEPT2", "02-Sep", RESPELT),
        ("text", "3-4", "2026-03-04", RESPELT),
        ("text", "9:05", "09:05:00", RESPELT),
        ("text", "Zoë", "Zo?", RESPELT),
        ("text", "Zoë", "ZoÃ«", RESPELT),
        ("text", "2011-01-28 12:06:00", "1/28/2011 12:06", RESPELT),
        ("date", "2026-03-02", "3/2/26", RESPELT),
        ("date", "2026-03-02", "02.03.2026", RESPELT),
        ("timestamp", "2026-03-02 22:30:15.25", "3/2/2026 10:30 PM", RESPELT),
        ("timestamp", "2026-03-02 10:30:15.25", "30:15.2", RESPELT),
        ("text", "it's so", "it\u2019s\u00a0so", RESPELT),
        ("text", "it\u2019s", "it's", "it's"),
        ("decimal", "0", "1.95E+00", "1.95"),
        ("text", "007", "'7", "7"),
        ("text", "usd", "USD", "USD"),
        ("text", "USD ", "USD", "USD"),
        ("text", "1,95", "1.95", "1.95"),
        ("text", "12/1/2010 8:26", "2010-12-01 08:26:00", "2010-12-01 08:26:00"),
        ("text", "a", "", None),
        ("text", "a", "'=b", "=b"),
        ("integer", "1234567891", "1234567890", "1234567890"),
        ("integer", "-5", "5.00", "5"),
        ("decimal", "1.955", "1.96", "1.96"),
        ("decimal", "1", "1.234", "1.234"),
        ("decimal", "1", "1,234.5", "1234.5"),
        ("decimal", "1", "1.234,5", "1234.5"),
        ("date", "2026-03-02", "2026-03-04", "2026-03-04"),
        ("date", "2026-03-02", "3/25/2026", "2026-03-25"),
    ],
)
def test_a_cell_is_a_repair_only_if_a_person_changed_it(file, kind, original, cell, expected):
    assert meaning(file, kind, original, cell) == expected


@pytest.mark.parametrize(
    "kind, original, cell, separator, cause",
    [
        ("date", "2026-03-02", "04/03/2026", ",", "the day or the month first"),
        ("decimal", "1", "1,234", ",", "could be 1.234 or 1234"),
        ("decimal", "1", "1.234", ";", "could be 1.234 or 1234"),
        ("text", "007", "8", ",", "leading zeros"),
        ("text", "a", "1.23457E+11", ",", "shortened"),
        ("integer", "5", "1.23457E+11", ",", "shortened"),
        ("text", "-a", "#NAME?", ",", "a formula"),
        ("text", "2026-03-02", "46083", ",", "is not written like"),
        ("text", "0.0", "1,95", ";", "decimal comma"),
    ],
)
def test_an_unclear_cell_is_named(file, kind, original, cell, separator, cause):
    assert cause in meaning(file, kind, original, cell, separator)


@pytest.mark.parametrize("text", ["=1+1", " +A1", "-A1", "@SUM(1)", "\t=1", "'", "'=1", "a;=1", "a;'b", "\uff1d1"])
def test_no_cell_becomes_a_formula(text):
    assert not any(part.lstrip().startswith(tuple("=+-@\uff1d")) for part in guarded(text).split(";"))
    assert unguarded(guarded(text)) == text


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace(",", "\t"),
        lambda text: text.replace("\n", ",Remarks\n"),
        lambda text: f"sep=,\nBad rows,,\n\n{text},,,\n\n",
        lambda text: text.replace("\n", ",\r\n"),
        lambda text: text.replace("Unit Price", " unit_price ").replace("_gate_row_hash", "_GATE_ROW_HASH"),
    ],
)
def test_a_file_as_people_save_it_reads_the_same(file, change):
    file.write_text(change(exported(file, "5")), "utf-8")
    assert [(line.name, line.cells) for line in read_sheet(file, ["Unit Price"]).lines] == [(NAME, {"Unit Price": "5"})]


@pytest.mark.parametrize(
    "change, cause",
    [
        (lambda text: text.encode("utf-16"), "not UTF-8"),
        (lambda text: b"id,amount\n1,2\n", "has no column _gate_row_hash"),
        (lambda text: text.replace("Unit Price", "Unit Prize").encode(), "Did you mean `Unit Price`"),
        (lambda text: text.replace(",5,", ",5,5,").encode(), "row 2 does not have one cell for each column"),
        (lambda text: (text + text.splitlines()[1]).encode(), "one row twice, in rows 2 and 3"),
        (lambda text: text.replace(NAME, "").encode(), "Rows can be mended, and not added"),
        (lambda text: b" " * (sheet.MAX_BYTES + 1), "too large"),
    ],
)
def test_a_broken_file_is_refused_with_the_cause(file, change, cause):
    file.write_bytes(change(exported(file, "5")))
    with pytest.raises(GateError, match=cause):
        read_sheet(file, ["Unit Price"])
