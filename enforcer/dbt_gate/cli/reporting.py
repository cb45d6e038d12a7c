"""Print a command's result in the format that was asked for."""

from collections.abc import Callable

import click

from dbt_gate.errors import GateError
from dbt_gate.facts import Json
from dbt_gate.facts.verdict import Outcome
from dbt_gate.output.as_json import dumped, outcome_json
from dbt_gate.output.console import say
from dbt_gate.output.github import write_outputs
from dbt_gate.output.verdicts import show_outcome


def report(form: str, result: Json, show: Callable[[Json], None]) -> None:
    if form == "json":
        click.echo(dumped(result))
    else:
        show(result)


def progress(line: str) -> None:
    """On standard error, so that standard output holds the result alone."""
    click.echo(line, err=True)


def report_outcome(form: str, outcome: Outcome) -> int:
    report(form, outcome_json(outcome), lambda _: show_outcome(outcome))
    try:
        write_outputs(outcome)
    except GateError as error:
        # The verdict is recorded and stands.
        say(str(error), stderr=True)
    return outcome.exit_code


def report_error(command: str, form: str, outcome: Outcome) -> None:
    say(("Error: ", "bold red"), outcome.error or "", stderr=True)
    if command in ("build", "enforce"):
        report_outcome(form, outcome)
    elif form == "json":
        click.echo(dumped({"error": outcome.error}))
