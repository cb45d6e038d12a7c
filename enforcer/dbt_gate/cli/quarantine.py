"""`quarantine` and its subcommands."""

from collections.abc import Callable
from datetime import date
from functools import wraps
from pathlib import Path
from typing import Any

import click

from dbt_gate.cli import options
from dbt_gate.cli.reporting import report_written
from dbt_gate.commands import quarantine as working
from dbt_gate.commands.purge import purge_rows
from dbt_gate.dbt.location import Location
from dbt_gate.facts import Json
from dbt_gate.output.listings import show_done, show_queue, show_repairs
from dbt_gate.queue.choosing import Choice
from dbt_gate.queue.edits import repair_from
from dbt_gate.session import Session, open_session

limit = click.option("--limit", type=click.IntRange(1, 100_000), default=50, show_default=True, help="How many to show.")


@click.group()
def quarantine() -> None:
    """Work the rows that were set aside: list, export, repair, reject or purge them.

    \b
    Example: dbt-gate quarantine list lines --state open
    """


def on_model(show: Callable[[Json], None], required: bool = True) -> Callable[[options.Function], options.Function]:
    """A subcommand that takes MODEL, gets an open session, and gives a report for `show`."""

    def decorate(function: options.Function) -> options.Function:
        @wraps(function)
        def command(location: Location, form: str, **given: Any) -> None:
            with open_session(location) as session:
                result = function(session, **given)
            report_written(form, session.project.target, result, show)

        return options.stack(command, click.argument("model", required=required), options.formats(), options.located)

    return decorate


def on_rows(function: options.Function) -> options.Function:
    """--hash or --where, passed on as `choice`, and --reason."""

    @wraps(function)
    def command(*, hashes: tuple[str, ...], where: str | None, **given: Any) -> Any:
        if sum(map(bool, (hashes, where, given.get("file")))) != 1:
            raise click.UsageError("Give one of --hash, --where and --file." if "file" in given else "Give either --hash or --where.")
        return function(choice=Choice(hashes, where), **given)

    return options.stack(
        command,
        click.option("--hash", "hashes", multiple=True, help="A row's hash, or its first six digits or more. Repeatable."),
        click.option("--where", metavar="SQL", help="A condition on the model's columns, _gate_reason and _gate_day."),
        options.reason("Why, for the trail."),
    )


@quarantine.command("list")
@click.option("--reason", help="Only rows set aside for this reason.")
@click.option("--day", type=options.day, help="Only this day's rows.")
@click.option("--state", type=click.Choice(["open", "released", "rejected", "held"]), help="`held` rows are not queued yet.")
@limit
@on_model(show_queue)
def list_rows(session: Session, model: str, reason: str | None, day: date | None, state: str | None, limit: int) -> Json:
    """List a model's queue, and the rows of a held batch.

    \b
    Example: dbt-gate quarantine list lines --state open --day 2026-03-02
    """
    return working.list_rows(session, model, reason, day, state, limit)


@quarantine.command()
@click.option("--output", type=click.Path(dir_okay=False, path_type=Path), required=True, help="The CSV file to write.")
@click.option("--reason", help="Only rows set aside for this reason.")
@click.option("--day", type=options.day, help="Only this day's rows.")
@click.option("--where", metavar="SQL", help="Only rows that meet this condition.")
@on_model(show_done)
def export(session: Session, model: str, output: Path, reason: str | None, day: date | None, where: str | None) -> Json:
    """Write the open and held rows to a CSV file. Fill in its set_ columns, and give it to `repair --file`.

    \b
    Example: dbt-gate quarantine export lines --output lines.csv
    """
    return working.export_rows(session, model, output, reason, day, where)


@quarantine.command()
@on_rows
@click.option("--set", "settings", multiple=True, metavar="COLUMN=VALUE", help="A new value. It is data, never SQL. Repeatable.")
@click.option("--set-null", "nulls", multiple=True, metavar="COLUMN", help="A column to make NULL. Repeatable.")
@click.option("--file", type=click.Path(dir_okay=False, path_type=Path), help="An exported file. Its set_ columns are the repairs.")
@click.option("--dry-run", is_flag=True, help="Show what would be repaired, and change nothing.")
@on_model(show_done)
def repair(
    session: Session,
    model: str,
    choice: Choice,
    reason: str,
    settings: tuple[str, ...],
    nulls: tuple[str, ...],
    file: Path | None,
    dry_run: bool,
) -> Json:
    """Correct rows. The repair is laid over the input at every build, and judged like any row.

    \b
    Example: dbt-gate quarantine repair lines --hash 3fa1c2 --set quantity=1 --reason "confirmed by the shop"
    Example: dbt-gate quarantine repair lines --file lines.csv --reason "checked against the till" --dry-run
    """
    if file and (settings or nulls):
        raise click.UsageError("--file has the new values, so it takes no --set or --set-null.")
    if file:
        return working.record(session, model, "repaired", lambda repairer: repair_from(repairer, file, reason), dry_run)
    if not (settings or nulls) or not all("=" in setting for setting in settings):
        raise click.UsageError("Give --set COLUMN=VALUE, or --set-null COLUMN.")
    pairs = [setting.partition("=") for setting in settings]
    values: dict[str, str | None] = {**{name.strip(): value for name, _, value in pairs}, **dict.fromkeys(nulls)}
    return working.record(session, model, "repaired", lambda repairer: repairer.repair(choice, values, reason), dry_run)


@quarantine.command()
@on_rows
@on_model(show_done)
def reject(session: Session, model: str, choice: Choice, reason: str) -> Json:
    """Close rows for good. Rejecting one side of a key conflict settles it.

    \b
    Example: dbt-gate quarantine reject lines --hash 3fa1c2 --reason "a test order"
    """
    return working.record(session, model, "rejected", lambda repairer: repairer.reject(choice, reason))


@quarantine.command()
@on_rows
@on_model(show_done)
def withdraw(session: Session, model: str, choice: Choice, reason: str) -> Json:
    """Withdraw repairs. The trail keeps them.

    \b
    Example: dbt-gate quarantine withdraw lines --hash 3fa1c2 --reason "mended at the source"
    """
    return working.record(session, model, "no longer repaired", lambda repairer: repairer.withdraw(choice, reason))


@quarantine.command()
@limit
@on_model(show_repairs)
def repairs(session: Session, model: str, limit: int) -> Json:
    """List repairs and rejections: who, when, why, and the values before and after.

    \b
    Example: dbt-gate quarantine repairs lines
    """
    return working.list_repairs(session, model, limit)


@quarantine.command()
@click.option("--where", type=options.words, required=True, metavar="SQL", help="A condition on the model's columns. It is not recorded.")
@click.option("--reason", default="erasure request", metavar="TEXT", help="Why, for the ledger.")
@on_model(show_done, required=False)
def purge(session: Session, model: str | None, where: str, reason: str) -> Json:
    """Erase rows from every copy that the gate keeps, now and later, and name the other tables that have them.

    Without MODEL, it goes through every gated model that has the condition's columns, renamed and deleted ones too.

    \b
    Example: dbt-gate quarantine purge lines --where "customer_id = 17850"
    """
    return purge_rows(session, model, where, reason)
