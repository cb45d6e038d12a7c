import click

from dbt_gate import gate
from dbt_gate.cli.reporting import report_outcome
from dbt_gate.cli.request import with_request


@click.command()
@with_request
def enforce(request: gate.Request, form: str) -> int:
    """Decide each product of the last dbt run, publish those that pass, and record it.

    \b
    Example: dbt build; dbt-gate enforce
    """
    return report_outcome(form, gate.enforce(request))
