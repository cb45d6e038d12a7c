"""Work the queue from a spreadsheet."""

import csv
from datetime import datetime
from decimal import Decimal

from workshop import ANY_SHARE, KEY, MON, must, one


def test_an_exported_file_comes_back_as_repairs(duck):
    values = {"code": "007", "note": "=1+1", "day": MON, "at": datetime(2026, 3, 2, 10, 30, 15), "price": Decimal("1.5")}
    rows = one(1, **values) + [one(id, amount=-id, **values)[0] for id in (2, 3, 4)]
    duck.table("a", rows, KEY, must("amount > 0"), ANY_SHARE)
    duck.night()
    file = duck.folder / "a.csv"
    assert duck.gate("quarantine", "export", "a", "--output", file).json["rows"] == 3
    exported = list(csv.DictReader(file.read_text(encoding="utf-8-sig").splitlines()))
    assert [exported[0][name] for name in ("amount", *values)] == ["-2", "007", "'=1+1", "2026-03-02", "2026-03-02 10:30:15", "1.5"]

    def repair(*edits, options=()):
        """Save it as a German Excel would."""
        respelt = {"code": "7", "day": "02.03.2026", "at": "02.03.2026 10:30", "price": "1,5"}
        with file.open("w", encoding="utf-8-sig", newline="") as saved:
            writer = csv.DictWriter(saved, exported[0], delimiter=";")
            writer.writeheader()
            writer.writerows(row | respelt | edit for row, edit in zip(exported, edits, strict=False))
        return duck.gate("quarantine", "repair", "a", "--file", file, "--reason", "checked", *options).json

    refusal = repair({"amount": "2"}, {"amount": "2,5"}, {"day": "04.03.2026"})["error"]
    assert "row 3, column `amount` does not fit" in refusal and "row 4, column `day` could have the day or the month first" in refusal
    edits = ({"amount": "2"}, {"amount": "3", "price": "2,25", "note": ""}, {})
    preview = repair(*edits, options=["--dry-run"])
    assert [(each["row"], each["column"], each["after"]) for each in preview["changes"]] == [
        *[(2, "amount", "2"), (3, "amount", "3"), (3, "note", None), (3, "price", "2.25")]
    ]
    assert "rows 2, 3, 4, column `code`" in preview["message"] and duck.kept("a__repairs") == []
    assert repair(*edits)["rows"] == 2

    duck.load("a", rows[:3] + one(4, amount=-40, **values))
    assert duck.night().code == 0
    assert duck.published("a")[1:] == [(2, 2, *values.values()), (3, 3, *(values | {"note": None, "price": Decimal("2.25")}).values())]
    assert "row 4, column `amount` has changed in the queue" in repair(*edits[:2], {"amount": "4"})["error"]
