"""What the `set_` cells of an exported file mean once a spreadsheet has saved it."""

import csv

import pytest

from dbt_gate.errors import GateError
from dbt_gate.queue import sheet
from dbt_gate.queue.cells import UnclearCellError, guarded, value_of
from dbt_gate.queue.sheet import read_sheet, write_sheet

NAME = "3fa1c2" + "0" * 26
COLUMNS = ["Unit Price", "note"]


@pytest.fixture
def file(tmp_path):
    return tmp_path / "a.csv"


def filled_in(file):
    """An exported file, with 6 typed under `set_Unit Price`."""
    write_sheet(file, COLUMNS, ["Unit Price"], [(NAME, "bad", None, "5", "8.10")])
    return file.read_text(encoding="utf-8-sig").replace(",5,,", ",5,6,")


def with_column(text, title, cell):
    header, row = text.splitlines()
    return f"{header},{title}\n{row},{cell}\n"


def repairs_in(file, columns=COLUMNS):
    return [line.cells for line in read_sheet(file, columns).lines]


@pytest.mark.parametrize(
    "kind, before, cell, expected",
    [
        ("text", "usd", " USD ", "USD"),
        ("text", "a", "b\r\nc", "b\nc"),
        ("text", "a", "NULL", None),
        ("integer", "1", " null ", None),
        ("text", "a", "text:NULL", "NULL"),
        ("text", "a", "text:", ""),
        ("text", "a", "Text: =b ", " =b "),
        ("text", "a", "text:text:b", "text:b"),
        ("text", "a", "O'Brien; #1", "O'Brien; #1"),
        ("text", "007", "008", "008"),
        ("text", "007", "text:7", "7"),
        ("text", "0.0", "1.95", "1.95"),
        ("text", "0.0", "free", "free"),
        ("text", "12/1/2010 8:26", "2010-12-01 08:26:00", "2010-12-01 08:26:00"),
        ("integer", "1", "-500.00", "-500"),
        ("decimal", "1", "2,25", "2.25"),
        ("decimal", "1", "0,125", "0.125"),
        ("decimal", "1", "1.234", "1.234"),
        ("float", "1", "48,137154", "48.137154"),
        ("float", "1", "1,5E-10", "1.5E-10"),
        ("date", None, "2026-03-04", "2026-03-04"),
        ("timestamp", None, "2026-03-04 10:30", "2026-03-04 10:30"),
    ],
)
def test_a_cell_gives_its_value(kind, before, cell, expected):
    assert value_of(cell, kind, before, decimal_comma=False) == expected


@pytest.mark.parametrize(
    "kind, before, cell, cause",
    [
        ("date", None, "04/03/2026", "like text:2026-03-02,"),
        ("date", None, "46083", "like text:2026-03-02,"),
        ("timestamp", None, "2026-03-04 10.30", "like text:2026-03-02 10:30:00"),
        ("decimal", "1", "1,234", "Write 1234 or text:1.234"),
        ("integer", "1", "1.000", "Write 1000 or text:1.000"),
        ("float", "1", "48.137.154", "not a plain number"),
        ("decimal", "1", "1,234.5", "not a plain number"),
        ("decimal", "1", "08. Okt", "not a plain number"),
        ("integer", "5", "1.23457E+11", "lost digits"),
        ("text", "a", "1,23457E+11", "lost digits"),
        ("text", "a", "#NAME?", "a formula"),
        ("text", "a", "=B2", "a formula"),
        ("text", "a", "'NULL", "an apostrophe"),
        ("text", "a", "b;'=c", "an apostrophe"),
        ("text", "007", "8", "not written like the `007`"),
        ("text", "8.9", "08. Okt", "not written like the `8.9`"),
        ("text", "2026-03-02", "3/4/2026", "not written like the `2026-03-02`"),
    ],
)
def test_an_unclear_cell_is_refused_with_what_to_write(kind, before, cell, cause):
    with pytest.raises(UnclearCellError, match=cause):
        value_of(cell, kind, before, decimal_comma=False)


def test_a_point_may_mark_thousands_where_commas_do_not_separate(file):
    file.write_text(filled_in(file).replace(",", ";"), "utf-8")
    with pytest.raises(UnclearCellError, match="thousands or decimals"):
        value_of("1.234", "decimal", "1", read_sheet(file, COLUMNS).decimal_comma)


@pytest.mark.parametrize("text", ["=1+1", " +A1", "-A1", "@SUM(1)", "\t=1", "a;=1", "\uff1d1"])
def test_no_cell_becomes_a_formula(text):
    assert not any(part.lstrip().startswith(tuple("=+-@\uff1d")) for part in guarded(text).split(";"))
    assert guarded(text).replace("'", "") == text


@pytest.mark.parametrize(
    "change",
    [
        lambda text: "\ufeff" + text.replace(",", ";"),
        lambda text: text.replace(",", "\t"),
        lambda text: text.replace(",", ", "),
        lambda text: text.upper(),
        lambda text: text.replace("set_Unit Price", " Set unit_price "),
        lambda text: f"sep=,\nBad rows,,\n\n{text},,,\n\n",
        lambda text: text.replace("\n", ",\r\n"),
        lambda text: text.replace("_gate_exported", "_gate_exported,set_note"),
        lambda text: with_column(text, "Remarks", "asked the shop"),
        lambda text: with_column(text, "set_note", " "),
        lambda text: text.replace(",5,6,8.10,", ",48.137.154,6,08. Okt,"),
    ],
)
def test_a_file_as_people_save_it_reads_the_same(file, change):
    file.write_text(change(filled_in(file)), "utf-8")
    assert repairs_in(file) == [{"Unit Price": "6"}]


def test_a_models_own_set_column_is_never_a_repair(file):
    columns = ["x", "set_x", "Set Y"]
    write_sheet(file, columns, ["x", "set_x"], [(NAME, "bad", None, "1", "2", "3")])
    header, row = csv.reader(file.read_text(encoding="utf-8-sig").splitlines())
    assert header[3:-1] == ["x", "set_x", "(set_x)", "set_set_x", "(Set Y)"]
    assert repairs_in(file, columns) == [{}]

    file.write_text(f"{','.join(header)}\n{NAME},bad,,1,10,2,20,3,{row[-1]}", "utf-8")
    assert repairs_in(file, columns) == [{"x": "10", "set_x": "20"}]


def test_a_title_must_be_exact_between_columns_that_are_alike(file):
    columns = [*COLUMNS, "unit_price"]
    file.write_text(filled_in(file), "utf-8")
    assert repairs_in(file, columns) == [{"Unit Price": "6"}]

    file.write_text(filled_in(file).upper(), "utf-8")
    with pytest.raises(GateError, match="Unknown column `SET_UNIT PRICE`"):
        repairs_in(file, columns)


@pytest.mark.parametrize(
    "change, cause",
    [
        (lambda text: text.encode("utf-16"), "not UTF-8"),
        (lambda text: b"id,amount\n1,2\n", "has no column _gate_row_hash"),
        (lambda text: text.replace("_gate_exported", "other").encode(), "has lost the column _gate_exported"),
        (lambda text: text.replace("set_Unit Price", "set_Unit Prize").encode(), "Did you mean `set_Unit Price`"),
        (lambda text: with_column(text, "set_unit_price", "7").encode(), "has the column `set_unit_price` twice"),
        (lambda text: with_column(text, "set_note", "a,b").encode(), "row 2 has a cell under no title"),
        (lambda text: with_column(text, "set_note", '"a').encode(), "is not CSV at line 2"),
        (lambda text: text.replace(",5,6,", ",6,").encode(), "row 2, column `_gate_exported` is not as it was exported"),
        (lambda text: (text + text.splitlines()[1]).encode(), "one row twice, in rows 2 and 3"),
        (lambda text: text.replace(NAME, "").encode(), "Delete a row that was added"),
        (lambda text: b" " * (sheet.MAX_BYTES + 1), "too large"),
    ],
)
def test_a_broken_file_is_refused_with_the_cause(file, change, cause):
    file.write_bytes(change(filled_in(file)))
    with pytest.raises(GateError, match=cause):
        read_sheet(file, COLUMNS)
