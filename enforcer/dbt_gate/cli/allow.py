import click

from dbt_gate.cli import options
from dbt_gate.cli.reporting import report_written
from dbt_gate.commands import allow as allowing
from dbt_gate.dbt.location import Location
from dbt_gate.facts.verdict import GUARDS
from dbt_gate.output.listings import show_done
from dbt_gate.session import open_session


@click.command()
@click.argument("product")
@click.argument("name", type=click.Choice(GUARDS))
@options.reason("Why, for the ledger.")
@options.formats()
@options.located
def allow(location: Location, product: str, name: str, reason: str, form: str) -> None:
    """Lift one guard for a product's next publish, as a deploy does ahead of the nightly job.

    \b
    Example: dbt-gate allow sales schema-change --reason "amount is now net_amount"
    """
    with open_session(location) as session:
        result = allowing.allow(session, product, name, reason)
    report_written(form, session.project.target, result, show_done)
