from pathlib import Path

import click

from dbt_gate.cli import options
from dbt_gate.cli.reporting import CI_FORMATS, report_judged
from dbt_gate.commands import check as checking
from dbt_gate.dbt.artifacts import read_runs
from dbt_gate.dbt.location import Location
from dbt_gate.dbt.project import Project
from dbt_gate.facts.verdict import GUARDS, Decision, Objection, Outcome, Verdict
from dbt_gate.output.as_json import finding_json, impact_json
from dbt_gate.output.console import badge, say
from dbt_gate.output.verdicts import show_findings, show_impact
from dbt_gate.session import open_session

CHECK_WORDS = ("pass", "fail", "undecided")


@click.command()
@click.option("--config-only", is_flag=True, help="Check the config alone: no run and no warehouse are needed.")
@click.option("--state", type=options.FOLDER, help="Production's artifacts: compare rows and guards with it. Default: the run's.")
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
    verdict = Verdict("check", None, checked.findings, tuple(objections), impacts=checked.impacts, headline=headline)

    def show(_: object) -> None:
        say("check: ", badge(CHECK_WORDS[checked.exit_code]), f". {headline}")
        for problem in problems:
            say(problem, indent=2)
        show_findings([finding for finding in checked.findings if finding.summary not in checked.mistakes])
        for impact in checked.impacts:
            show_impact(impact)

    result = {name: getattr(checked, name) for name in ("invocation_id", "mistakes", "broken", "doubts")}
    result |= {"ok": checked.exit_code == 0, "findings": list(map(finding_json, checked.findings))}
    result |= {"tables": {impact.table: impact_json(impact) for impact in checked.impacts}}
    report_judged(form, Outcome(checked.invocation_id, (verdict,)), result, show, CHECK_WORDS)
    return checked.exit_code
