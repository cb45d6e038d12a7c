"""Print a command's result in the format that was asked for."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import click

from dbt_gate.errors import GateError
from dbt_gate.facts import Json
from dbt_gate.facts.verdict import Outcome
from dbt_gate.output.as_json import dumped, outcome_json
from dbt_gate.output.console import say
from dbt_gate.output.github import write_outputs, write_summary
from dbt_gate.output.junit import junit
from dbt_gate.output.markdown import DECISIONS, markdown
from dbt_gate.output.verdicts import show_outcome

CI_FORMATS = ("markdown", "junit")


def report(form: str, result: Json, show: Callable[[Json], None]) -> None:
    if form == "json":
        click.echo(dumped(result))
    else:
        show(result)


def report_written(form: str, target: str, result: Json, show: Callable[[Json], None]) -> None:
    """A command that writes says where."""
    report(form, {"target": target} | result, show)
    if form == "text":
        say(f"Target: {target}.")


def progress(line: str) -> None:
    """On standard error, so that standard output holds the result alone."""
    click.echo(line, err=True)


def report_judged(form: str, outcome: Outcome, result: Json, show: Callable[[Json], None], words: Sequence[str] = DECISIONS) -> None:
    """For the commands that CI runs: two more formats, and GitHub's step summary in any."""
    summary = markdown(outcome, words)
    if form in CI_FORMATS:
        click.echo(junit(outcome) if form == "junit" else summary, nl=False)
    else:
        report(form, result, show)
    with verdict_standing():
        write_summary(summary)


def report_outcome(form: str, outcome: Outcome) -> int:
    report_judged(form, outcome, outcome_json(outcome), lambda _: show_outcome(outcome))
    with verdict_standing():
        write_outputs(outcome)
    return outcome.exit_code


def report_error(command: str, form: str, outcome: Outcome) -> None:
    say(("Error: ", "bold red"), outcome.error or "", stderr=True)
    if command in ("build", "enforce"):
        report_outcome(form, outcome)
    elif command == "check":
        report_judged(form, outcome, {"error": outcome.error}, lambda _: None)
    elif form == "json":
        click.echo(dumped({"error": outcome.error}))


@contextmanager
def verdict_standing() -> Iterator[None]:
    """A file that cannot be written is reported, and leaves the exit code alone."""
    try:
        yield
    except GateError as error:
        say(str(error), stderr=True)
