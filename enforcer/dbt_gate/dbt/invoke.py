"""Run dbt in this process, and keep its error text where it cannot leak."""

import os
import re
import sys
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
from typing import Any

import click

from dbt_gate.dbt import private
from dbt_gate.dbt.artifacts import refusals_in
from dbt_gate.errors import GateError
from dbt_gate.facts import Json

#: For dbt commands that the enforcer runs for its own use.
SILENTLY = ["--log-level", "none", "--log-level-file", "none", "--no-write-json", "--no-send-anonymous-usage-stats"]

ONLY_IN_DBTS_LOG = "The cause may quote the database, so it is only in dbt's own output: run the same dbt command, or see logs/dbt.log."
CONNECTION_CAUSES = {
    "password|authentication|pg_hba|role .* does not exist": "it refused the login",
    "database .* does not exist": "the database does not exist",
    "translate host|name or service|resolve": "its host name is unknown",
    "timeout|timed out": "it did not answer in time",
    "connection refused|is the server running": "nothing is listening at its host and port",
    "could not set lock|conflicting lock": "another process has its file open",
    "cannot open file|no such file": "its file cannot be opened",
}


def invoke(
    arguments: Sequence[str], on_event: Callable[[Any], None] | None = None, manifest: Any = None, options: Json | None = None
) -> Any:
    """Give dbt's result, whether or not nodes failed. A command that never got that far raises."""
    # A macro's print() must not land in the JSON on standard output.
    with redirect_stdout(sys.stderr):
        done = private.runner(manifest, [on_event] if on_event else []).invoke(list(arguments), **(options or {}))
    # What the enforcer then asks of the macros is no part of that command's log.
    private.stop_logging()
    private.forget_repeated_flags()
    if isinstance(done.exception, KeyboardInterrupt):
        raise done.exception
    if done.exception is not None:
        raise GateError(f"`dbt {arguments[0]}` stopped. {safe_text(done.exception)}")
    return done.result


def build_options(arguments: Sequence[str], lenient: bool = False) -> Json:
    """dbt's own reading of `dbt build`'s arguments, so that a wrong one is refused before anything runs.

    `lenient` is for an outside dbt, which may have options that this one lacks.
    """
    return dict(vars(flags_of("build", arguments, lenient)))


def flags_of(command: str, arguments: Sequence[str], lenient: bool = False) -> Any:
    """A dbt command's options: from its arguments, else the environment, else `flags:` in dbt_project.yml."""
    # Until a command has set its logging up, dbt logs to standard output.
    private.stop_logging()
    try:
        return private.flags_of(command, arguments, lenient)
    except click.UsageError as error:
        raise GateError(f"{error.format_message()} See `dbt-gate build --help` and `dbt build --help`.") from None
    except private.any_error() as error:
        raise GateError(safe_text(error)) from None


def safe_text(error: BaseException) -> str:
    """Errors about the project's files are shown. Any other may come from the database, and quote a row."""
    text = str(error).strip()
    if refusals := refusals_in(text):
        return " ".join(refusals)
    if about_the_profile := profile_mistake(text):
        return f"{about_the_profile} `dbt debug --target TARGET` says more."
    if private.is_about_the_project(error):
        return scrubbed(text)
    if cause := connection_cause(text):
        return cannot_connect(cause)
    if "Found a cycle" in text or "Could not find selector" in text or "--state" in text:
        return scrubbed(text)
    return ONLY_IN_DBTS_LOG


def profile_mistake(text: str) -> str | None:
    """dbt quotes the lines or the value that it could not take, and that may be a password."""
    if (line := re.search(r"Syntax error near line (\d+)", text)) and "Error reading" not in text:
        return f"profiles.yml, or another file of settings, is not valid YAML near line {line[1]}."
    if "Could not render" in text:
        return "A value in profiles.yml, or another file of settings, is not valid Jinja."
    if invalid := re.search(r'Credentials in profile "(.*?)", target "(.*?)" invalid', text):
        cause = re.search(r"'\w+' is a required property|Could not find adapter type \w+", text)
        return f"Target {invalid[2]} of profile {invalid[1]} is invalid{f': {cause[0]}' if cause else ''}."
    return None


def connection_cause(text: str) -> str | None:
    return next((cause for pattern, cause in CONNECTION_CAUSES.items() if re.search(pattern, text, re.IGNORECASE)), None)


def cannot_connect(cause: str | None) -> str:
    because = f": {cause}" if cause else ""
    return f"Cannot connect to the warehouse{because}. Check that it is up, and profiles.yml with `dbt debug --target TARGET`."


def scrubbed(text: str) -> str:
    for name, value in os.environ.items():
        if name.startswith("DBT_ENV_SECRET") and value.strip():
            text = text.replace(value, "*****")
    return text
