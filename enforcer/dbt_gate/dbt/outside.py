"""Run a dbt that is installed elsewhere, as `--dbt` names it. That may be dbt 2, which has no Python interface."""

import json
import os
import re
import shutil
import subprocess
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from dbt_gate.dbt.artifacts import read_json
from dbt_gate.dbt.invoke import ONLY_IN_DBTS_LOG, cannot_connect, connection_cause, scrubbed
from dbt_gate.dbt.location import Location
from dbt_gate.errors import GateError
from dbt_gate.facts import Json

#: It names the outside dbt to the enforcer, and to the package, whose messages print commands.
VARIABLE = "DBT_GATE_DBT"
#: As variables, since dbt 2 refuses an option that is given twice.
AS_EVENTS = {"DBT_LOG_FORMAT": "json", "DBT_LOG_LEVEL": "debug", "DBT_QUIET": "false", "DBT_USE_COLORS": "false"}
#: The log file would follow the console.
LOG_FILE = {"DBT_LOG_FORMAT_FILE": "text", "DBT_LOG_LEVEL_FILE": "debug"}
USAGE_ERROR = re.compile(r"(?im)^error: (?:unexpected argument|invalid value|a value is required|the argument|no such option).*")
NEWER_FILE = "created with a newer version of DuckDB"


def executable(given: str | Path | None) -> str | None:
    """What `--dbt` or its variable names: an absolute path, or a command on PATH."""
    name = os.path.expanduser(given or os.environ.get(VARIABLE) or "")  # noqa: PTH111 (Path would drop the ./ of ./dbt)
    if not name:
        return None
    if not shutil.which(name):
        fault = "is a folder" if Path(name).is_dir() else "cannot be run" if Path(name).exists() else "was not found"
        raise GateError(f"{'--dbt' if given else VARIABLE} must name dbt's executable, such as .venv-dbt/bin/dbt. `{name}` {fault}.")
    return name if Path(name).name == name else str(Path(name).absolute())


def run(location: Location, command: str, arguments: Sequence[str], on_line: Callable[[Json], None]) -> tuple[int, str]:
    """Give its exit code and its errors, which may quote a row. `on_line` gets each line that is JSON."""
    # dbt 2 has defaults of its own for these.
    settings = location.settings
    spelt_out = replace(location, profiles_dir=settings.profiles_dir, target=settings.target, target_path=location.artifacts)
    words = [str(location.dbt), command, *spelt_out.dbt_options(), *arguments]
    environment = LOG_FILE | dict(os.environ) | AS_EVENTS | {VARIABLE: str(location.dbt)}
    try:
        process = subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, env=environment)
    except OSError as error:
        raise GateError(f"`{location.dbt}` cannot be run: {error.strerror}. Check --dbt.") from None

    errors = []
    with process:
        try:
            for line in process.stdout or ():
                entry = _as_json(line)
                if entry is None:
                    errors.append(line.decode(errors="replace").rstrip())
                    continue
                on_line(entry)
                if entry.get("info", {}).get("level") == "error":
                    errors.append(entry["info"]["msg"])
        except BaseException:
            process.terminate()
            raise
    return process.returncode, "\n".join(errors)


def manifest_of(location: Location) -> Json:
    file = _aside(location).artifacts / "manifest.json"
    file.unlink(missing_ok=True)
    _run_aside(location, "parse", [], lambda _: None)
    if not file.is_file():
        raise GateError(f"`{location.dbt} parse` wrote no manifest, so it does not seem to be dbt. Check --dbt.")
    return read_json(file)


def selected_by(location: Location, arguments: Sequence[str]) -> set[str]:
    ids = set()

    def keep(entry: Json) -> None:
        # Among events, a listed node is the message of one.
        node = _as_json(entry["info"].get("msg", "")) if "info" in entry else entry
        if node and node.keys() == {"unique_id"}:
            ids.add(node["unique_id"])

    _run_aside(location, "ls", [*arguments, "--output", "json", "--output-keys", "unique_id"], keep)
    return ids


def why_stopped(location: Location, errors: str) -> str:
    """For a command that reached the warehouse, and so may quote it."""
    if usage := USAGE_ERROR.search(errors):
        return f"{scrubbed(usage[0]).rstrip('.')}. See `{location.dbt} build --help`."
    if "OperationCanceled" in errors:
        return "dbt 2 records no results of a run that is cancelled, as one is by --fail-fast. Nothing is published."
    if NEWER_FILE in errors:
        return "Its DuckDB is older than the one that made the database file. See docs/dbt-versions.md."
    if cause := connection_cause(errors):
        return cannot_connect(cause)
    return ONLY_IN_DBTS_LOG


def _aside(location: Location) -> Location:
    """Every dbt command overwrites the artifacts, so those that the enforcer runs for its own use have another folder."""
    return replace(location, target_path=location.artifacts / "dbt_gate" / "outside")


def _run_aside(location: Location, command: str, arguments: Sequence[str], on_line: Callable[[Json], None]) -> None:
    aside = _aside(location)
    quietly = ["--write-json", "--log-path", str(aside.artifacts), "--no-send-anonymous-usage-stats"]
    code, errors = run(aside, command, [*arguments, *quietly], on_line)
    if code:
        # These commands read no row, but an error about the profile may quote a password.
        shown = "Its error is about the profile. Run it yourself to see that." if re.search(r"(?i)profile", errors) else scrubbed(errors)
        raise GateError(f"`{location.dbt} {command}` stopped with exit code {code}. {shown[:2000]}".strip())


def _as_json(line: str | bytes) -> Json | None:
    with suppress(ValueError):
        if isinstance(entry := json.loads(line), Mapping):
            return dict(entry)
    return None
