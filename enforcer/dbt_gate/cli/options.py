"""Options that several commands share."""

import re
from collections.abc import Callable
from datetime import date, timedelta
from functools import wraps
from pathlib import Path
from typing import Any

import click
import yaml

from dbt_gate.dbt.location import Location
from dbt_gate.dbt.outside import executable
from dbt_gate.dbt.private import load_env_file
from dbt_gate.facts import Json
from dbt_gate.facts.verdict import Policy
from dbt_gate.facts.window import DAY

Function = Callable[..., Any]
FOLDER = click.Path(file_okay=False, path_type=Path)
UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days"}


def duration(text: str | timedelta) -> timedelta:
    if isinstance(text, timedelta):
        return text
    if not (match := re.fullmatch(r"(\d{1,6}(?:\.\d+)?) ?([smhd])", text.strip().lower())):
        raise click.BadParameter(f"`{text}` is not a duration such as 30s, 15m, 12h or 2d.")
    return timedelta(**{UNITS[match[2]]: float(match[1])})


def day(text: str) -> date:
    try:
        # Its window ends on the day after, which must be a date too.
        return date.fromisoformat(text.strip()) + DAY - DAY
    except (ValueError, OverflowError):
        raise click.BadParameter(f"`{text}` is not a day such as 2026-03-02.") from None


def mapping(text: str) -> Json:
    try:
        return dict(yaml.safe_load(text).items())
    except (yaml.YAMLError, AttributeError, ValueError):
        raise click.BadParameter("it must be a YAML mapping, such as '{gate_timezone: Europe/Berlin}'.") from None


def words(text: str) -> str:
    if not text.strip():
        raise click.BadParameter("it cannot be empty.")
    return text


def stack(function: Function, *options: Callable[[Function], Function]) -> Function:
    for option in reversed(options):
        function = option(function)
    return function


def located(function: Function) -> Function:
    """dbt's own options, passed on as `location`."""

    @wraps(function)
    def command(**given: Any) -> Any:
        load_env_file()
        values = {name: given.pop(name) for name in ("project_dir", "profiles_dir", "profile", "target", "target_path")}
        return function(location=Location(**values, vars=given.pop("vars") or {}, dbt=executable(given.pop("dbt"))), **given)

    return stack(
        command,
        click.option("--project-dir", type=FOLDER, help="The dbt project. Default: this folder or one above it."),
        click.option("--profiles-dir", type=FOLDER, help="Where profiles.yml is. Default: as for dbt."),
        click.option("--profile", help="The profile. Default: as for dbt."),
        click.option("-t", "--target", help="The profile's target. Default: as for dbt. `enforce` and `check` take the run's."),
        click.option("--target-path", type=FOLDER, help="Where dbt's artifacts are. Default: as for dbt."),
        click.option("--vars", type=mapping, metavar="YAML", help="dbt vars. `enforce` and `check` add them to the run's."),
        click.option(
            "--dbt", metavar="PATH", help="An outside dbt to run, such as dbt 2. Default: DBT_GATE_DBT, or the one installed here."
        ),
    )


def formats(*more: str) -> Callable[[Function], Function]:
    return click.option("--format", "form", type=click.Choice(["text", "json", *more]), default="text", help="What to print.")


def reason(help: str) -> Callable[[Function], Function]:
    return click.option("--reason", type=words, required=True, metavar="TEXT", help=help)


lock_timeout = click.option(
    "--lock-timeout", type=duration, default="10s", show_default=True, help="How long to wait for another session's lock."
)
alerts = click.option("--alerts/--no-alerts", default=True, help="Whether to alert the URLs in DBT_GATE_ALERT_URLS. Default: yes.")
followers = click.option(
    "--followers/--no-followers",
    default=True,
    help="Whether to build the followers that are stale, or print the dbt command. Default: build.",
)
results = click.option(
    "--results",
    multiple=True,
    type=click.Path(path_type=Path),
    help="Another run_results.json, or a folder of them. Repeatable.",
)


def with_policy(function: Function) -> Function:
    """What may be published, passed on as `policy`."""

    @wraps(function)
    def command(*, max_age: timedelta, allow: tuple[str, ...], reason: str | None, dry_run: bool, followers: bool, **given: Any) -> Any:
        if allow and not (reason and (given.get("only") or given.get("product"))):
            raise click.UsageError("--allow needs --product, and a --reason for the ledger.")
        return function(policy=Policy(max_age, frozenset(allow), reason, dry_run, followers=followers), **given)

    return stack(
        command,
        click.option("--dry-run", is_flag=True, help="Decide and preview the impact, but publish and record nothing."),
        click.option("--allow", multiple=True, metavar="NAME", help="Lift a guard, a batch rule or your own test, once. Repeatable."),
        click.option("--reason", type=words, metavar="TEXT", help="Why, for the ledger. Needed with --allow."),
        click.option("--max-age", type=duration, default="12h", show_default=True, help="The oldest build that may publish."),
        followers,
        lock_timeout,
    )
