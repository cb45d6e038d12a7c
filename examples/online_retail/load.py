"""Load the shop's daily files into the schema retail_raw, as text. A day that was loaded before is replaced."""

import argparse
import csv
import os
import sys
import tempfile
from collections.abc import Iterator
from datetime import date, datetime, timedelta, timezone
from pathlib import Path

from daily_files import COLUMNS, Delivery, Refused, delivery_of

TABLES = {
    "lines": "day date, " + ", ".join(f"{name} text" for name in COLUMNS),
    "deliveries": "day date, file_name text, line_count integer, net_pence decimal(38, 10), loaded_at timestamp",
    "closed_days": "day date",
}


class DuckDB:
    def __init__(self) -> None:
        import duckdb

        self.connection = duckdb.connect("online_retail.duckdb")
        self.run = self.connection.execute

    def copy(self, table: str, file: Path) -> None:
        path = str(file).replace("'", "''")
        self.run(f"""copy {table} from '{path}' (format csv, header false, auto_detect false, quote '"', escape '"')""")


class Postgres:
    """Connects by the same PG* variables as profiles.yml."""

    def __init__(self) -> None:
        import psycopg2

        self.connection = psycopg2.connect(host=os.environ["PGHOST"], client_encoding="utf8")
        self.connection.autocommit = True
        self.cursor = self.connection.cursor()
        self.run = self.cursor.execute

    def copy(self, table: str, file: Path) -> None:
        with file.open("rb") as rows:
            self.cursor.copy_expert(f"copy {table} from stdin (format csv)", rows)


WAREHOUSES = {"duckdb": DuckDB, "postgres": Postgres}


def store(warehouse: DuckDB | Postgres, delivery: Delivery) -> None:
    """In one transaction, so that a delivery's row vouches for all of its lines."""
    day, now = delivery.day, datetime.now(timezone.utc).replace(tzinfo=None)
    tables = {
        "lines": [(day, *line) for line in delivery.lines],
        "deliveries": [(day, delivery.file_name, len(delivery.lines), f"{delivery.net_pence:f}", now)],
        "closed_days": [] if delivery.file_name else [(day,)],
    }
    warehouse.run("begin")
    with tempfile.TemporaryDirectory() as scratch:
        for table, rows in tables.items():
            warehouse.run(f"delete from retail_raw.{table} where day = date '{day}'")
            file = Path(scratch, f"{table}.csv")
            with file.open("w", newline="", encoding="utf-8") as written:
                csv.writer(written).writerows(rows)
            warehouse.copy(f"retail_raw.{table}", file)
    warehouse.run("commit")


def load(warehouse: DuckDB | Postgres, folder: Path, days: Iterator[date]) -> int:
    """Go on past a refused day, and give their number."""
    warehouse.run("create schema if not exists retail_raw")
    for table, columns in TABLES.items():
        warehouse.run(f"create table if not exists retail_raw.{table} ({columns})")
    refused = 0
    for day in days:
        try:
            delivery = delivery_of(folder, day)
        except Refused as cause:
            print(f"{day} is refused: {cause}", file=sys.stderr)
            refused += 1
        else:
            store(warehouse, delivery)
            print(f"{day}: {len(delivery.lines):,} lines" if delivery.file_name else f"{day}: closed")
    return refused


def day(text: str) -> date:
    return date.fromisoformat(text)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds files named like 2010-12-01.csv or 2010-12-01.csv.gz")
    parser.add_argument("first", type=day, help="the first day, such as 2010-12-01")
    parser.add_argument("last", type=day, nargs="?", help="the last day, which is included (default: the first)")
    parser.add_argument("--target", default=os.environ.get("DBT_TARGET", "duckdb"), help="duckdb or postgres (default: as dbt)")
    given = parser.parse_args()
    count = ((given.last or given.first) - given.first).days + 1
    if not given.folder.is_dir():
        parser.error(f"{given.folder} is not a folder")
    if count < 1:
        parser.error("the last day is before the first")
    if given.target not in WAREHOUSES:
        parser.error(f"the target must be {' or '.join(WAREHOUSES)}")
    if given.target == "postgres" and "PGHOST" not in os.environ:
        parser.error("set PGHOST, PGUSER and PGDATABASE")
    try:
        warehouse = WAREHOUSES[given.target]()
    except Exception as error:
        parser.exit(2, f"Cannot connect to {given.target}: {error}\n")
    return 1 if load(warehouse, given.folder, (given.first + timedelta(days=n) for n in range(count))) else 0


if __name__ == "__main__":
    sys.exit(main())
