"""What prohibited_fields adds to a build, where every row has one more column that is awkward to search."""

import tempfile
from contextlib import nullcontext
from functools import partial
from pathlib import Path

import click

from benchmarks.batch import Batch
from benchmarks.project import GatedProject, gate_test
from benchmarks.timing import Timing, in_turn
from benchmarks.warehouse import DuckDB, Warehouse, clear, postgres

#: Sixteen digits that start with 4, and follow no order.
LONG_ID = "4000000000000000 + learner_id * 999999937 + cast(extract(epoch from event_time) as bigint) % 86400"
COLUMNS = {
    "Free text": "'Thanks, lesson ' || learner_id % 90 || ' was clear. Could the next say more about ' || substr(event_id, 5, 9) || '?'",
    "16-digit ids, as numbers": LONG_ID,
    "16-digit ids, as text": f"cast({LONG_ID} as text)",
    "16-digit ids, in sentences": f"'order ' || cast({LONG_ID} as text) || ' shipped'",
}


def _build(project: GatedProject) -> Timing:
    timing = project.build()
    clear(project.warehouse, *project.schemas)
    return timing


def _seconds(folder: Path, warehouse: Warehouse, rows: int, column: str, runs: int) -> tuple[float, float]:
    """The build's work without the test, and with it."""
    Batch(rows).load(warehouse)
    warehouse.run(
        f"create table raw.wider as select *, {column} as extra from raw.events",
        "drop table raw.events",
        "alter table raw.wider rename to events",
        "vacuum analyze raw.events",
    )
    plain, searching = GatedProject(folder, warehouse), GatedProject(folder, warehouse, "searching")
    plain.add_model()
    searching.add_model(more_tests=[gate_test("prohibited_fields", fields=["email", "name"])])
    timings = in_turn({"without": partial(_build, plain), "with": partial(_build, searching)}, runs)
    return timings["without"].work, timings["with"].work


@click.command("cost", help=__doc__)
@click.option("--engine", type=click.Choice(["duckdb", "postgres"]), default="postgres")
@click.option("--rows", default=1_000_000)
@click.option("--runs", default=3)
def command(engine: str, rows: int, runs: int) -> None:
    with (
        tempfile.TemporaryDirectory() as name,
        postgres() if engine == "postgres" else nullcontext(DuckDB(Path(name, "cost.duckdb"))) as warehouse,
    ):
        click.echo("| The column holds | Without (s) | With (s) | Ratio |\n|---|---|---|---|")
        for title, column in COLUMNS.items():
            plain, searching = _seconds(Path(name), warehouse, rows, column, runs)
            click.echo(f"| {title} | {plain:.1f} | {searching:.1f} | {searching / plain:.2f} |")
