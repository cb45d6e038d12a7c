import click

from dbt_gate.cli import options
from dbt_gate.cli.reporting import report_written
from dbt_gate.commands import leave as leaving
from dbt_gate.dbt.location import Location
from dbt_gate.facts import Json
from dbt_gate.output.console import say
from dbt_gate.session import open_session


@click.command()
@click.option("--yes", is_flag=True, help="Remove them. Without it, they are only shown.")
@options.formats()
@options.located
def leave(location: Location, yes: bool, form: str) -> None:
    """Remove the seals, our indexes, every gate_status and the gate schema. The published tables stay.

    \b
    Example: dbt-gate leave --yes
    """
    with open_session(location) as session:
        result = leaving.leave(session, confirmed=yes)
    result["next_step"] = None if yes else session.project.graph.command("leave --yes")
    report_written(form, session.project.target, result, _show)


def _show(result: Json) -> None:
    say("Removed:" if result["left"] else "This would remove:")
    for table in result["tables"]:
        say(f"the seal and our indexes of {table}, which keeps its rows", indent=2)
    for table in result["status_tables"]:
        say(table, indent=2)
    say(f"the schema {result['schema']}, with its {result['relations']:,} tables and views, and any view that reads them", indent=2)
    for key, kind in (("open_rows", "open rows of the queue"), ("held_rows", "rows of held nights")):
        for model, count in result[key].items():
            say(f"{count:,} {kind} of {model}, which readers do not have", indent=2)
    say(f"To do it: {result['next_step']}" if result["next_step"] else "Remove `gate_publish` before the next build, or it is gated again.")
