"""The statements of one small model's night, on the Snowflake emulator: python -m benchmarks.snowflake"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import report
from benchmarks.project import ROOT
from benchmarks.report import Result, Target

sys.path += [str(ROOT / "tests"), str(ROOT / "tests/snowflake")]


def statements_of_a_night(folder: Path) -> list[str]:
    """A second night of a flagged table, on which one row changes."""
    from snowflake_workshop import SnowflakeWorkshop, started_emulator
    from workshop import numbered

    with started_emulator(folder / "statements.jsonl") as emulator:
        shop = SnowflakeWorkshop(folder, emulator)
        shop.table("orders", numbered(10), publish=True, materialized="table")
        assert shop.night().code == 0
        shop.sql("update raw.orders set amount = 11 where id = 1")
        emulator.new_statements()
        assert shop.night().code == 0
        return [each["sql"] for each in emulator.new_statements()]


def main() -> None:
    with TemporaryDirectory(prefix="dbt-gate-bench-") as folder:
        statements = statements_of_a_night(Path(folder))
    if "--list" in sys.argv:
        print("\n".join(" ".join(sql.split())[:150] for sql in statements))
    listings = sum("information_schema" in sql.lower() for sql in statements)
    targets = [Target("Statements", len(statements), 60), Target("Of those, to the information schema", listings, 5)]
    rows = [["One small model", str(len(statements)), str(listings)]]
    report.show("snowflake", Result(["A night of", "Statements", "To the information schema"], rows, targets), "--record" in sys.argv)


if __name__ == "__main__":
    main()
