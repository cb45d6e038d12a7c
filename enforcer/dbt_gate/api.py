"""`dbt-gate build` and `dbt-gate enforce`, for orchestrators. dbt runs in this process, so make one call at a time."""

import logging
from argparse import SUPPRESS, ArgumentParser
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import Any, TypedDict

import yaml
from typing_extensions import Unpack

from dbt_gate import gate
from dbt_gate.dbt.location import Location
from dbt_gate.dbt.outside import executable
from dbt_gate.dbt.private import load_env_file
from dbt_gate.errors import GateError
from dbt_gate.facts.verdict import Decision, Finding, Outcome, Policy, Verdict
from dbt_gate.output.as_json import outcome_json as as_dict
from dbt_gate.output.junit import junit as as_junit
from dbt_gate.output.markdown import markdown as as_markdown
from dbt_gate.session import LOCK_TIMEOUT

__all__ = ["Decision", "Finding", "Options", "Outcome", "Verdict", "as_dict", "as_junit", "as_markdown", "build", "enforce"]

log = logging.getLogger("dbt_gate")


class Options(TypedDict, total=False):
    """The command's options, with the same defaults."""

    project_dir: str | Path
    profiles_dir: str | Path
    profile: str
    target: str
    target_path: str | Path
    vars: Mapping[str, Any]
    dbt: str | Path
    products: Sequence[str]
    results: Sequence[str | Path]
    dry_run: bool
    allow: Sequence[str]
    reason: str
    max_age: timedelta
    lock_timeout: timedelta
    alerts: bool
    followers: bool
    keep_held_rows: bool


def build(*dbt_arguments: str, day: date | str | None = None, **options: Unpack[Options]) -> Outcome:
    """Run `dbt build`, then enforce. What the command would exit 2 for is returned, in `Outcome.error`, and not raised."""
    shared, for_dbt = _shared_options().parse_known_args(dbt_arguments)
    options = options | vars(shared)  # type: ignore[assignment]
    # A datetime is a date too, and its time must not reach the window.
    window = date.fromisoformat(day) if isinstance(day, str) else day.date() if isinstance(day, datetime) else day
    try:
        return gate.build(request_of(options), for_dbt, window)
    except GateError as error:
        return Outcome(None, dry_run=options.get("dry_run", False), error=str(error))


def enforce(**options: Unpack[Options]) -> Outcome:
    """Decide each product of the last dbt run, publish those that pass, and record it. Errors are as for `build`."""
    try:
        return gate.enforce(request_of(options))
    except GateError as error:
        return Outcome(None, dry_run=options.get("dry_run", False), error=str(error))


def _shared_options() -> ArgumentParser:
    """The dbt arguments that the gate reads too, as it does on the command line."""
    parser = ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False, argument_default=SUPPRESS)
    for name in ("--project-dir", "--profiles-dir", "--profile", "--target-path", "--dbt"):
        parser.add_argument(name)
    parser.add_argument("--target", "-t")
    parser.add_argument("--vars", type=yaml.safe_load)
    return parser


def request_of(options: Options) -> gate.Request:
    """A misspelt `dry_run` must not publish."""
    if wrong := options.keys() - Options.__annotations__.keys():
        raise TypeError(f"Unknown option {', '.join(sorted(wrong))}. There is: {', '.join(Options.__annotations__)}.")
    only, allow, reason = several(options.get("products", ())), frozenset(several(options.get("allow", ()))), options.get("reason")
    if allow and not (only and reason and reason.strip()):
        raise ValueError("`allow` needs `products`, and a `reason` for the ledger.")

    load_env_file()
    paths = {name: Path(str(path)) for name in ("project_dir", "profiles_dir", "target_path") if (path := options.get(name))}
    location = Location(profile=options.get("profile"), target=options.get("target"), vars=dict(options.get("vars") or {}))
    return gate.Request(
        location=replace(location, dbt=executable(options.get("dbt")), **paths),  # type: ignore[arg-type]
        policy=Policy(
            max_age=options.get("max_age", Policy.max_age),
            allow=allow,
            reason=reason,
            dry_run=options.get("dry_run", False),
            followers=options.get("followers", True),
            keep_held_rows=options.get("keep_held_rows", False),
        ),
        only=only,
        results=[Path(each) for each in several(options.get("results", ()))],
        lock_timeout=options.get("lock_timeout", LOCK_TIMEOUT),
        alerts=options.get("alerts", True),
        progress=log.info,
        warn=log.warning,
    )


def several(given: str | Path | Iterable[str | Path]) -> list[str]:
    return [str(given)] if isinstance(given, str | Path) else list(map(str, given))
