import signal
from collections import Counter
from dataclasses import asdict

import click

from dbt_gate.cli import options
from dbt_gate.cli.reporting import progress, report
from dbt_gate.dbt.location import Location
from dbt_gate.features import selftest as proving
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
        proof = proving.selftest(location, keep, progress)
    finally:
        signal.signal(signal.SIGTERM, before)
    report(form, {"ok": proof.ok} | asdict(proof), lambda _: _show(proof))
    return 0 if proof.ok else 1


def _show(proof: proving.Proof) -> None:
    for step in proof.steps:
        say(badge(step.outcome), " " * (6 - len(step.outcome)), step.name, f": {step.cause}" if step.cause else "")
    counts = Counter(step.outcome for step in proof.steps)
    say(f"{counts['pass']} passed, {counts['fail']} failed, {counts['lacks']} lacking, on {proof.adapter}. Target: {proof.target}.")
    say(f"Package: {proof.package}")
