import signal
from collections import Counter
from dataclasses import asdict

import click

from dbt_gate.cli import options
from dbt_gate.cli.reporting import progress, report
from dbt_gate.dbt.location import Location
from dbt_gate.features import selftest as testing
from dbt_gate.output.console import badge, say


@click.command()
@click.option("--keep", is_flag=True, help="Leave the scratch schemas, and the project with its logs, to look into a failure.")
@options.formats()
@options.located
def selftest(location: Location, keep: bool, form: str) -> int:
    """Play every rule and mode, a hold, a repair and a rollback in scratch schemas of your target, and say what works.

    \b
    Example: dbt-gate selftest --target dev
    """
    # A CI job that is cancelled cleans up as Ctrl-C does.
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        results = testing.selftest(location, keep, progress)
    finally:
        signal.signal(signal.SIGTERM, before)
    report(form, {"ok": results.ok} | asdict(results), lambda _: _show(results))
    return 0 if results.ok else 1


def _show(results: testing.Results) -> None:
    for step in results.steps:
        say(badge(step.outcome), " " * (6 - len(step.outcome)), step.name, f": {step.cause}" if step.cause else "")
    counts = Counter(step.outcome for step in results.steps)
    say(f"{counts['pass']} passed, {counts['fail']} failed, {counts['lacks']} lacking, on {results.adapter}. Target: {results.target}.")
    say(f"Package: {results.package}")
