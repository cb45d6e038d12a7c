"""Work the queue from a spreadsheet."""

import csv
from datetime import datetime
from decimal import Decimal

import pytest
from workshop import ANY_SHARE, KEY, MON, TUE, must, one

pytestmark = pytest.mark.long
VALUES = {
    "code": "8.10",
    "note": "=1+1",
    "day": MON,
    "at": datetime(2026, 3, 2, 10, 30, 15),
    "price": Decimal("1.5"),
    "latitude": 48.137154,
    "set_price": 7,
}
#: What a German Excel makes of cells that nobody touched.
RESPELT = {"code": "08. Okt", "day": "02.03.2026", "at": "02.03.2026 10:30", "price": "1,5", "latitude": "48.137.154"}
ADDED = ["set_note", "set_day", "set_at", "set_price", "set_set_price"]


def row(id, amount, **changes):
    return one(id, amount=amount, **VALUES | changes)[0]


def test_an_exported_file_comes_back_as_repairs(shop):
    rows = [row(1, 10), row(2, -2), row(3, -3), row(4, -4)]
    shop.table("a", rows, KEY, must("amount > 0"), ANY_SHARE)
    shop.night()
    file = shop.folder / "a.csv"
    assert shop.gate("quarantine", "export", "a", "--output", file).json["rows"] == 3
    exported = list(csv.DictReader(file.read_text(encoding="utf-8-sig").splitlines()))
    assert list(exported[0].items())[4:-1] == [
        ("amount", "-2"),
        ("set_amount", ""),
        ("code", "8.10"),
        ("note", "'=1+1"),
        ("day", "2026-03-02"),
        ("at", "2026-03-02 10:30:15"),
        ("price", "1.5"),
        ("latitude", "48.137154"),
        ("(set_price)", "7"),
    ]

    def repair(*edits, options=()):
        with file.open("w", encoding="utf-8-sig", newline="") as saved:
            writer = csv.DictWriter(saved, [*exported[0], *ADDED], delimiter=";")
            writer.writeheader()
            writer.writerows(line | RESPELT | edit for line, edit in zip(exported, edits, strict=False))
        return shop.gate("quarantine", "repair", "a", "--file", file, "--reason", "checked", *options).json

    assert "under set_<column>" in repair({"amount": "2"})["error"]
    refusal = repair({"set_amount": "2"}, {"set_amount": "2,5"}, {"set_day": "04.03.2026"})["error"]
    assert "Row 3, set_amount: `2,5` does not fit" in refusal
    assert "Row 4, set_day: `04.03.2026` is not in ISO form" in refusal
    assert "Row 2 is no longer open" in repair({"set_amount": "2", "_gate_row_hash": "0" * 32})["error"]

    edits = (
        {
            "set_amount": "2,00",
            "set_note": "text:NULL",
            "set_day": "text:2026-03-03",
            "set_at": "2026-03-02T10:30:15",
            "set_set_price": "8",
        },
        {"set_amount": "3", "set_note": "NULL", "set_price": "2,250000"},
    )
    preview = repair(*edits, options=["--dry-run"])
    assert [(each["row"], each["column"], each["after"]) for each in preview["changes"]] == [
        (2, "amount", "2"),
        (2, "note", "NULL"),
        (2, "day", "2026-03-03"),
        (2, "set_price", "8"),
        (3, "amount", "3"),
        (3, "note", None),
        (3, "price", "2.25"),
    ]
    assert shop.kept("a__repairs") == []
    assert repair(*edits)["rows"] == 2

    shop.load("a", [*rows[:3], row(4, -40)])
    assert shop.night().code == 0
    repaired = [row(1, 10), row(2, 2, note="NULL", day=TUE, set_price=8), row(3, 3, note=None, price=Decimal("2.25"))]
    assert shop.published("a") == [tuple(each.values()) for each in repaired]
    assert "already have each set_ value" in repair(*edits)["error"]
    assert "Row 4, set_amount: `4` would replace a value that has changed" in repair(*edits, {"set_amount": "4"})["error"]
