"""`build`, `enforce` and `check`."""

from dataclasses import replace
from datetime import date
from functools import wraps
from pathlib import Path
from typing import Any

import click

from dbt_gate import gate
from dbt_gate.cli import options
from dbt_gate.cli.reporting import CI_FORMATS, progress, report_judged, report_outcome
from dbt_gate.commands import check as checking
from dbt_gate.dbt.artifacts import read_runs
from dbt_gate.dbt.location import Location
from dbt_gate.dbt.project import Project
from dbt_gate.facts.verdict import GUARDS, Decision, Objection, Outcome, Verdict
from dbt_gate.output.as_json import finding_json
from dbt_gate.output.console import badge, say
from dbt_gate.output.verdicts import show_findings
from dbt_gate.session import open_session

CHECK_WORDS = ("pass", "fail", "undecided")


def with_request(function: options.Function) -> options.Function:
    """The options of `build` and `enforce`, passed on as `request`."""

    @wraps(function)
    def command(**given: Any) -> Any:
        values = {name: given.pop(name) for name in ("location", "policy", "only", "results", "lock_timeout", "alerts")}
        return function(request=gate.Request(**values, progress=progress, warn=progress), **given)

    return options.stack(
        command,
        click.option("--product", "only", multiple=True, help="Decide this product alone. Repeatable."),
        options.results,
        options.with_policy,
        options.alerts,
        options.formats(*CI_FORMATS),
        options.located,
    )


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


@click.command()
@with_request
def enforce(request: gate.Request, form: str) -> int:
    """Decide each product of the last dbt run, publish those that pass, and record it.

    \b
    Example: dbt build; dbt-gate enforce
    """
    return report_outcome(form, gate.enforce(request))


@click.command()
@click.option("--config-only", is_flag=True, help="Check the config alone: no run and no warehouse are needed.")
@click.option("--state", type=options.FOLDER, help="Production's artifacts: report the guards that it would trip. Default: the run's.")
@click.option("--allow", multiple=True, type=click.Choice(GUARDS), help="A guard that the deploy will lift. Repeatable.")
@options.results
@options.formats(*CI_FORMATS)
@options.located
def check(location: Location, config_only: bool, state: Path | None, allow: tuple[str, ...], results: tuple[Path, ...], form: str) -> int:
    """Check all gate config and judge the tests that ran, in CI. Never publishes or records.

    \b
    Example: dbt build --select state:modified+ --defer --state prod --empty; dbt-gate check
    """
    if config_only and state:
        raise click.UsageError("--state compares built models with production's tables, so it cannot go with --config-only.")
    if config_only:
        project = Project(location)
        checked = checking.Checked(None, checking.config_mistakes(project), findings=tuple(checking.unjudged_findings(project)))
    else:
        runs = read_runs(location.artifacts, results)
        with open_session(location, runs[-1]) as session:
            checked = checking.check(session, runs, state, frozenset(allow))

    problems, headline = (*checked.mistakes, *checked.broken, *checked.doubts), f"{len(checked.findings)} tests judged."
    # In the shape of a verdict, so that each format is written once.
    objections = [Objection(Decision(checked.exit_code), text, rebuild=False) for text in (None, *problems) if checked.exit_code]
    verdict = Verdict("check", None, checked.findings, tuple(objections), headline=headline)

    def show(_: object) -> None:
        say("check: ", badge(CHECK_WORDS[checked.exit_code]), f". {headline}")
        for problem in problems:
            say(problem, indent=2)
        show_findings([finding for finding in checked.findings if finding.summary not in checked.mistakes])

    result = vars(checked) | {"ok": checked.exit_code == 0, "findings": list(map(finding_json, checked.findings))}
    report_judged(form, Outcome(checked.invocation_id, (verdict,)), result, show, CHECK_WORDS)
    return checked.exit_code
