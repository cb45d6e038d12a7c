from pathlib import Path

import click

from dbt_gate.cli import options, reporting
from dbt_gate.dbt.location import Location
from dbt_gate.features.audit.history import DAYS
from dbt_gate.features.report import write_report
from dbt_gate.output.console import say
from dbt_gate.session import open_session


@click.command()
@click.option(
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    default="dbt-gate-report.html",
    show_default=True,
    help="The file to write.",
)
@click.option("--days", type=click.IntRange(1, 366), default=DAYS, show_default=True, help="How many days to show.")
@options.formats()
@options.located
def report(location: Location, output: Path, days: int, form: str) -> None:
    """Write one HTML file that says which products need attention, and how each has fared.

    \b
    Example: dbt-gate report --output public/gate.html --days 30
    """
    with open_session(location) as session:
        result = write_report(session, output, days)
    reporting.report(form, result, lambda _: say(f"The report is in {result['path']}"))
