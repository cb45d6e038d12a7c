"""`build`, `enforce` and `check`."""

from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path

import click

from dbt_gate import enforce as enforcing
from dbt_gate.cli import options
from dbt_gate.cli.reporting import progress, report, report_outcome
from dbt_gate.commands import build as building
from dbt_gate.commands import check as checking
from dbt_gate.facts.verdict import Policy
from dbt_gate.output.as_json import finding_json
from dbt_gate.output.console import badge, say
from dbt_gate.output.verdicts import show_findings
from dbt_gate.project.artifacts import read_runs
from dbt_gate.project.location import Location
from dbt_gate.project.parsed import Project
from dbt_gate.session import open_session

only = click.option("--product", "only", multiple=True, help="Decide this product alone. Repeatable.")


@click.command(context_settings={"ignore_unknown_options": True})
@click.option("--day", type=options.day, help="Build the window of this one day. Default: yesterday.")
@only
@options.results
@options.with_policy
@options.formats()
@options.located
@click.argument("dbt_arguments", nargs=-1, type=click.UNPROCESSED)
def build(
    location: Location,
    policy: Policy,
    day: date | None,
    only: tuple[str, ...],
    results: tuple[Path, ...],
    lock_timeout: timedelta,
    form: str,
    dbt_arguments: tuple[str, ...],
) -> int:
    """Run `dbt build`, then enforce. Other arguments go to dbt.

    \b
    Example: dbt-gate build --select +completion --day 2026-03-03
    """
    if day:
        location = replace(location, vars=location.vars | building.day_vars(day))
    outcome = building.build(location, dbt_arguments, policy, only=only, results=results, lock_timeout=lock_timeout, progress=progress)
    return report_outcome(form, outcome)


@click.command()
@only
@options.results
@options.with_policy
@options.formats()
@options.located
def enforce(
    location: Location, policy: Policy, only: tuple[str, ...], results: tuple[Path, ...], lock_timeout: timedelta, form: str
) -> int:
    """Decide each product of the last dbt run, publish those that pass, and record it.

    \b
    Example: dbt build; dbt-gate enforce
    """
    runs = read_runs(location.artifacts, results)
    with open_session(location, runs[-1], lock_timeout) as session:
        outcome = enforcing.enforce(session, runs, policy, only, progress)
    return report_outcome(form, outcome)


@click.command()
@click.option("--config-only", is_flag=True, help="Check the config alone: no run and no warehouse are needed.")
@options.results
@options.formats()
@options.located
def check(location: Location, config_only: bool, results: tuple[Path, ...], form: str) -> int:
    """Check all gate config and judge the tests that ran, in CI. Never publishes or records.

    \b
    Example: dbt build --select state:modified+ --defer --state prod --empty; dbt-gate check
    """
    if config_only:
        checked = checking.Checked(None, checking.config_mistakes(Project(location)))
    else:
        runs = read_runs(location.artifacts, results)
        with open_session(location, runs[-1]) as session:
            checked = checking.check(session.engine, runs)

    def show(_: object) -> None:
        say("check: ", badge(("pass", "fail", "undecided")[checked.exit_code]), f". {len(checked.findings)} tests judged.")
        for problem in (*checked.mistakes, *checked.broken, *checked.doubts):
            say(problem, indent=2)
        show_findings([finding for finding in checked.findings if finding.summary not in checked.mistakes])

    report(form, vars(checked) | {"ok": checked.exit_code == 0, "findings": list(map(finding_json, checked.findings))}, show)
    return checked.exit_code
