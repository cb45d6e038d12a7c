from datetime import date, timedelta

import click
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from dbt_gate.cli import options
from dbt_gate.cli.reporting import progress, report_written
from dbt_gate.commands import backfill as backfilling
from dbt_gate.dbt.location import Location
from dbt_gate.facts.verdict import INCOMPLETE, Policy
from dbt_gate.output.as_json import verdict_json
from dbt_gate.output.backfill import show_days
from dbt_gate.output.console import badge, say


@click.command()
@click.argument("product")
@click.option("--from", "first", type=options.day, required=True, help="The first day.")
@click.option("--to", "last", type=options.day, required=True, help="The last day, which is included.")
@click.option("--repin", is_flag=True, help="Judge days that were published before by today's pins, and not their own.")
@click.option("--resume", is_flag=True, help="Skip the days that the last backfill of these dates published.")
@options.with_policy
@options.formats()
@options.located
def backfill(
    location: Location,
    policy: Policy,
    product: str,
    first: date,
    last: date,
    repin: bool,
    resume: bool,
    lock_timeout: timedelta,
    form: str,
) -> int:
    """Build and enforce a product day by day. It goes on past held days.

    \b
    Example: dbt-gate backfill retail --from 2011-01-04 --to 2011-03-31
    """
    span, console = backfilling.days_between(first, last), Console(stderr=True)
    with Progress(*Progress.get_default_columns(), MofNCompleteColumn(), console=console, disable=not console.is_terminal) as bar:
        task = bar.add_task("backfill", total=len(span.days))

        def on_day(day: backfilling.Day) -> None:
            bar.advance(task)
            if not console.is_terminal:
                progress(f"{span.days.index(day.day) + 1} of {len(span.days)}: {day.day} {day.decision.name}")

        days = backfilling.backfill(location, product, span, policy, repin=repin, resume=resume, lock_timeout=lock_timeout, on_day=on_day)

    listed = [
        {"day": each.day, **(verdict_json(each.verdict) if each.verdict else {"decision": "publish", "resumed": True})}
        | {"others": list(map(verdict_json, each.others))}
        for each in days
    ]
    troubles = list(dict.fromkeys(trouble for each in days for trouble in each.troubles))

    def show(_: object) -> None:
        show_days({each.day: each.verdict for each in days})
        for each in days:
            for other in each.others:
                say(
                    f"With it for {each.day}, {other.product}: ", badge(other.decision.name), "." if other.publish else f". {other.message}"
                )
        for trouble in troubles:
            say(trouble)

    report_written(form, location.settings.target, {"product": product, "days": listed, "troubles": troubles}, show)
    return max(day.decision for day in days) or (INCOMPLETE if troubles else 0)
