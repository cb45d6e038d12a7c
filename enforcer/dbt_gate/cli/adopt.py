import click

from dbt_gate.cli import options
from dbt_gate.cli.reporting import report_written
from dbt_gate.commands import adopt as adopting
from dbt_gate.dbt.location import Location
from dbt_gate.output.listings import show_done
from dbt_gate.session import open_session


@click.command()
@click.argument("model")
@click.option("--take-over", is_flag=True, help="Adopt a table that belongs to another ledger, as after moving gate_schema.")
@options.formats()
@options.located
def adopt(location: Location, model: str, take_over: bool, form: str) -> None:
    """Move a model's history to its new name, or hand it a table that another model or ledger published.

    \b
    Example: dbt-gate adopt orders
    """
    with open_session(location) as session:
        result = adopting.adopt(session, model, take_over)
    report_written(form, session.project.target, result, show_done)
