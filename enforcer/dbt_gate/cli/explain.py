import click

from dbt_gate.cli import options
from dbt_gate.cli.reporting import report
from dbt_gate.commands import explain as explaining
from dbt_gate.dbt.location import Location
from dbt_gate.output.listings import show_explanation, show_queries
from dbt_gate.session import open_session


@click.command()
@click.argument("model")
@click.option("--sql", is_flag=True, help="Print the queries instead of running them.")
@click.option("--limit", type=click.IntRange(1, 10_000), default=5, show_default=True, help="How many rows to show of each kind.")
@options.formats()
@options.located
def explain(location: Location, model: str, sql: bool, limit: int, form: str) -> None:
    """Show why a model's last build set rows aside or failed, with sample rows.

    \b
    Example: dbt-gate explain progress_events
    """
    with open_session(location) as session:
        result = explaining.explain(session, model, limit, run_queries=not sql)
    report(form, result, show_queries if sql else show_explanation)
