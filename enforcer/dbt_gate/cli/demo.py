import shlex
from pathlib import Path

import click

from dbt_gate.cli import options
from dbt_gate.commands import demo as playing
from dbt_gate.commands.status import RECENT, status
from dbt_gate.errors import GateError
from dbt_gate.features.report import write_report
from dbt_gate.output.console import say
from dbt_gate.output.listings import show_status
from dbt_gate.output.verdicts import show_outcome
from dbt_gate.session import open_session

REPORT = "dbt-gate-report.html"


@click.command()
@click.argument("folder", required=False, type=options.FOLDER)
def demo(folder: Path | None) -> None:
    """Play three nights on DuckDB: one published, one held, one mended.

    It makes a whole dbt project in FOLDER (default: a new dbt-gate-demo), and leaves it for you to explore.

    \b
    Example: dbt-gate demo
    """
    folder = playing.new_project(folder)
    say(f"A learning platform with two products, progress and purchases, in {folder}")
    with playing.inside(folder) as location:
        for night in playing.NIGHTS:
            announce(night.story, *night.commands)
            outcome = playing.play(location, night)
            show_outcome(outcome)
            if outcome.exit_code != night.expected:
                raise GateError(f"That night should have ended in `{night.expected.name}`. Please report it, with {folder}/logs/dbt.log.")

        announce("The ledger has every decision, and both pins.", "dbt-gate status progress --history --target duckdb")
        with open_session(location) as session:
            show_status({"products": [status(session, session.project.product("progress"), RECENT)]})
            write_report(session, folder / REPORT)

    announce(f"The report is in {folder / REPORT}", "dbt-gate report --target duckdb")
    announce(
        "Look around. The rules are in models/.",
        f"cd {shlex.quote(str(folder))}",
        "dbt-gate quarantine list progress_events --target duckdb",
    )


def announce(story: str, *commands: str) -> None:
    say()
    say((story, "bold"))
    for command in commands:
        say((f"$ {command}", "cyan"))
