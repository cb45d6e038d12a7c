"""How often do `volume` and `distribution` cry wolf on real days, and what do they catch?

    python -m benchmarks.baselines FOLDER

FOLDER holds the UCI Online Retail data as CSV files, gzipped or not. Every day is published once, untouched, in one long
window. Each later build damages every day and is never published, so the package's own tests judge each damaged day
against the untouched days before it.
"""

import json
import os
import tempfile
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

import click
from tests.workshop import DAILY, DuckDB, Workshop, in_window, quoted, rule

COLUMNS = ["quantity", "unit_price", "customer_id", "country", "description"]
UNTOUCHED = "select * from retail"
#: A load that stopped early: each day's first rows.
CUT = "select * from retail qualify row_number() over (partition by day order by sold_at, rowid) <= {} * count(*) over (partition by day)"
DAMAGE = {
    "Cut to a fifth": CUT.format(0.2),
    "Halved": CUT.format(0.5),
    "Doubled": f"{UNTOUCHED} union all {UNTOUCHED}",
    "Prices times 100": "select * replace (unit_price * 100 as unit_price) from retail",
    "Prices divided by 100": "select * replace (unit_price / 100 as unit_price) from retail",
}
#: Columns are judged one by one, so one build can lose them all.
ALL_LOST = f"select * replace ({', '.join(f'nullif({name}, {name}) as {name}' for name in COLUMNS)}) from retail"


@dataclass(frozen=True)
class Alarms:
    volume: set[str]
    #: By day, the columns that moved.
    moved: dict[str, list[str]]

    def distribution(self, column: str | None = None) -> set[str]:
        return {day for day, names in self.moved.items() if (column in names if column else names)}


class Replay:
    def __init__(self, folder: Path, data: Path) -> None:
        self.shop = Workshop(folder, DuckDB(folder))
        self.shop.sql(f"""
            create schema raw;
            create table retail as
            select
                cast(InvoiceDate as date) as day, InvoiceDate as sold_at, Quantity as quantity, UnitPrice as unit_price,
                CustomerID as customer_id, Country as country, Description as description
            from read_csv({quoted(data.resolve() / "*.csv*")}, types = {{'InvoiceNo': 'text', 'CustomerID': 'text'}})""")
        self.shop.write("models/sources.yml", {"sources": [{"name": "raw", "tables": [{"name": "lines"}]}]})
        days: list[date] = [day for (day,) in self.shop.sql("select distinct day from retail order by day")]
        self.days, self.first, self.length = {str(day) for day in days}, days[0], (days[-1] - days[0]).days + 1

    def arrange(self, rows: str, volume: dict[str, float], distribution: dict[str, float]) -> None:
        self.shop.sql(f"create or replace table raw.lines as {rows}")
        tests = rule("volume", **volume), rule("distribution", columns=COLUMNS, **distribution)
        self.shop.model("lines", *tests, sql=in_window("lines"), publish=DAILY)

    def publish_history(self) -> None:
        self.arrange(UNTOUCHED, {}, {})
        if (reply := self.shop.night(self.first, days=self.length)).code:
            raise click.ClickException(f"The history was not published:\n{reply.out}{reply.err}")

    def alarms(self, rows: str, fixed: bool = False) -> Alarms:
        self.arrange(rows, {"min_ratio": 0.5, "max_ratio": 1.5} if fixed else {}, {"max_null_rise": 0.05} if fixed else {})
        if (reply := self.shop.dbt("build", day=self.first, days=self.length)).code:
            raise click.ClickException(f"dbt failed:\n{reply.out}{reply.err}")
        counts, shapes = self.measures("volume"), self.measures("distribution")
        return Alarms(
            {day for day, seen in counts.items() if seen["median"] is not None and not seen["low"] <= seen["rows"] <= seen["high"]},
            {day: seen.get("moved", []) for day, seen in shapes.items()},
        )

    def measures(self, check: str) -> dict[str, Any]:
        """Of the days that have data. On the others the shop was closed."""
        (table,) = (result["relation_name"] for result in self.shop.dbt_results() if f"dbt_gate_{check}_" in result["unique_id"])
        ((text,),) = self.shop.sql(f"select measures from {table}")
        return {day: seen for day, seen in json.loads(text)["days"].items() if day in self.days}

    def show(self, title: str, volume: set[str] | None, distribution: set[str]) -> None:
        found = (volume, distribution, distribution | (volume or set()))
        cells = ["" if days is None else f"{len(days)} ({len(days) / len(self.days):.1%})" for days in found]
        click.echo(f"| {title} | {' | '.join(cells)} |")


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(folder: Path) -> None:
    if not any(folder.glob("*.csv*")):
        raise click.ClickException(f"{folder} holds no CSV file.")
    os.environ.update(DO_NOT_TRACK="1", DBT_SEND_ANONYMOUS_USAGE_STATS="false")
    with tempfile.TemporaryDirectory(prefix="dbt-gate-baselines-") as scratch:
        replay = Replay(Path(scratch), folder)
        replay.publish_history()
        click.echo(f"| Alarms on {len(replay.days)} days | volume | distribution | either |\n|---|---|---|---|")
        for title, rows in ({"Untouched": UNTOUCHED} | DAMAGE).items():
            alarms = replay.alarms(rows)
            replay.show(title, alarms.volume, alarms.distribution())
        alarms = replay.alarms(ALL_LOST)
        for column in COLUMNS:
            replay.show(f"All of {column} lost", None, alarms.distribution(column))
        alarms = replay.alarms(UNTOUCHED, fixed=True)
        replay.show("Untouched, with the narrowest bands written out", alarms.volume, alarms.distribution())


if __name__ == "__main__":
    main()
