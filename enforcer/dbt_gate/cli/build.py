from dataclasses import replace
from datetime import date

import click

from dbt_gate import gate
from dbt_gate.cli import options
from dbt_gate.cli.reporting import report_outcome
from dbt_gate.cli.request import with_request


@click.command(context_settings={"ignore_unknown_options": True})
@click.option("--day", type=options.day, help="Build the window of this one day. Default: yesterday.")
@click.option("--keep-held-rows", is_flag=True, help="Add the rows of batches that were never published to the input, to be judged again.")
@with_request
@click.argument("dbt_arguments", nargs=-1, type=click.UNPROCESSED)
def build(request: gate.Request, day: date | None, keep_held_rows: bool, form: str, dbt_arguments: tuple[str, ...]) -> int:
    """Run `dbt build`, then enforce. Other arguments go to dbt.

    \b
    Example: dbt-gate build --select +completion --day 2026-03-03
    """
    request = replace(request, policy=replace(request.policy, keep_held_rows=keep_held_rows))
    return report_outcome(form, gate.build(request, dbt_arguments, day))
