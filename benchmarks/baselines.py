"""How often `volume` and `distribution` alarm on a real shop's days, untouched and damaged.

FOLDER holds the UCI Online Retail data as CSV files, gzipped or not.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import click
from tests.workshop import DAILY, Workshop, in_window, quoted, rule

from benchmarks import replay

COLUMNS = ["quantity", "unit_price", "customer_id", "country", "description"]
UNTOUCHED = "select * from retail"
#: A load that stopped early: each day's first rows.
CUT = "select * from retail qualify row_number() over (partition by day order by sold_at, rowid) <= {} * count(*) over (partition by day)"
DAMAGED_ROWS = {
    "Untouched": UNTOUCHED,
    "Cut to a fifth": CUT.format(0.2),
    "Halved": CUT.format(0.5),
    "Doubled": f"{UNTOUCHED} union all {UNTOUCHED}",
    "The largest country silent": f"{UNTOUCHED} where country <> 'United Kingdom'",
}
#: Columns are judged one by one, so one build can damage several: {column: (title, SQL)}.
DAMAGED_COLUMNS = [
    {name: (f"All of {name} lost", f"nullif({name}, {name})") for name in COLUMNS},
    {
        "unit_price": ("Prices times 100", "unit_price * 100"),
        "country": ("The largest country renamed", "replace(country, 'United Kingdom', 'UK')"),
        "description": ("A default in 30% of descriptions", "if(rowid % 10 < 3, 'n/a', description)"),
    },
]


@dataclass(frozen=True)
class Alarms:
    volume: set[str]
    by_country: set[str]
    #: By day, the columns that moved.
    moved: dict[str, list[str]]

    def distribution(self, column: str | None = None) -> set[str]:
        return {day for day, names in self.moved.items() if (column in names if column else names)}


class Retail:
    def __init__(self, shop: Workshop, data: Path) -> None:
        self.shop = shop
        shop.sql(f"""
            create schema raw;
            create table retail as
            select
                cast(InvoiceDate as date) as day, InvoiceDate as sold_at, Quantity as quantity, UnitPrice as unit_price,
                CustomerID as customer_id, Country as country, Description as description
            from read_csv({quoted(data.resolve() / "*.csv*")}, types = {{'InvoiceNo': 'text', 'CustomerID': 'text'}});
            create table raw.lines as {UNTOUCHED}""")
        shop.write("models/sources.yml", {"sources": [{"name": "raw", "tables": [{"name": "lines"}]}]})
        tests = [rule("volume", by=["country"]), rule("distribution", columns=COLUMNS)]
        shop.model("lines", *tests, sql=in_window("lines"), publish=DAILY)

        days = [day for (day,) in shop.sql("select distinct day from retail order by day")]
        #: On the other days the shop was closed.
        self.days = {str(day) for day in days}
        self.window = days[0], (days[-1] - days[0]).days + 1

    def alarms(self, rows: str) -> Alarms:
        self.shop.sql(f"create or replace table raw.lines as {rows}")
        measures = replay.judge(self.shop, *self.window)
        (counts,) = (days for name, days in measures.items() if "_volume_" in name)
        (shapes,) = (days for name, days in measures.items() if "_distribution_" in name)
        return Alarms(
            {day for day in self.days if replay.is_outside(counts[day])},
            {day for day in self.days if counts[day]["stray_groups"]},
            {day: shapes[day].get("moved", []) for day in self.days},
        )

    def lines(self) -> Iterator[str]:
        yield f"| Days with an alarm, of {len(self.days)} | volume | a country's volume | distribution |\n|---|---|---|---|"
        for title, rows in DAMAGED_ROWS.items():
            alarms = self.alarms(rows)
            yield self._line(title, alarms.volume, alarms.by_country, alarms.distribution())
        for damage in DAMAGED_COLUMNS:
            replaced = ", ".join(f"{sql} as {name}" for name, (_, sql) in damage.items())
            alarms = self.alarms(f"select * replace ({replaced}) from retail")
            for name, (title, _) in damage.items():
                yield self._line(title, None, None, alarms.distribution(name))

    def _line(self, title: str, *found: set[str] | None) -> str:
        cells = ["" if days is None else f"{len(days)} ({len(days) / len(self.days):.1%})" for days in found]
        return f"| {title} | {' | '.join(cells)} |"


@click.command("retail", help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
def command(folder: Path) -> None:
    if not any(folder.glob("*.csv*")):
        raise click.ClickException(f"{folder} holds no CSV file.")
    with replay.scratch_project() as shop:
        retail = Retail(shop, folder)
        replay.publish(shop, *retail.window)
        for line in retail.lines():
            click.echo(line)
