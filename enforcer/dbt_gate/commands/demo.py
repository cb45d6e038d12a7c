"""Play three nights of the learning example, in a new folder, on DuckDB."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import date
from importlib.util import find_spec
from itertools import count
from pathlib import Path
from unittest.mock import patch

import yaml

from dbt_gate.commands.build import build, day_vars
from dbt_gate.commands.judge import Job
from dbt_gate.dbt.bundled import example_folder, package_folder
from dbt_gate.dbt.invoke import invoke
from dbt_gate.dbt.location import Location
from dbt_gate.errors import GateError
from dbt_gate.facts.verdict import Decision, Outcome, Policy

FOLDER = "dbt-gate-demo"
KEPT_VARIABLES = ("DBT_GATE_DEBUG", "DBT_SEND_ANONYMOUS_USAGE_STATS")
#: From 1.12, each dbt command would bring variables back from a `.env` in a folder above.
NO_ENV_FILE = {"PYTHON_DOTENV_DISABLED": "1"}
LEFT_BY_RUNS = shutil.ignore_patterns("target", "logs", "dbt_packages", "package-lock.yml", ".user.yml", "*.duckdb*")


@dataclass(frozen=True)
class Night:
    story: str
    day: date
    expected: Decision
    #: The example's macro that runs first.
    operation: str | None = None
    selection: tuple[str, ...] = ()

    @property
    def commands(self) -> list[str]:
        """What a user would type."""
        operation = [f"dbt run-operation {self.operation} --target duckdb"] if self.operation else []
        return [*operation, " ".join([f"dbt-gate build --target duckdb --day {self.day}", *self.selection])]


NIGHTS = (
    Night("Monday. One event is bad. It is set aside, and the rest is published.", date(2026, 3, 2), Decision.publish, "load_raw"),
    Night("Tuesday. The lesson catalog is stale, so 4% of events name unknown lessons.", date(2026, 3, 3), Decision.hold),
    Night(
        "Tuesday again. The pointer moves to the new catalog, and the day is rebuilt.",
        date(2026, 3, 3),
        Decision.publish,
        "move_pointer",
        ("--select", "+completion"),
    ),
)


def new_project(wanted: Path | None) -> Path:
    """Copy the example into a folder that holds nobody's files."""
    if not find_spec("dbt.adapters.duckdb"):
        raise GateError("The demo runs on DuckDB, and dbt-duckdb is not installed. Install it with `pip install dbt-duckdb`.")
    names = (Path(FOLDER if n == 1 else f"{FOLDER}-{n}") for n in count(1))
    folder = (wanted or next(name for name in names if not os.path.lexists(name))).resolve()
    try:
        if folder.exists() and any(folder.iterdir()):
            raise GateError(f"{folder} is not empty, and the demo overwrites nothing. Name a new folder, or none.")
        shutil.copytree(example_folder(), folder, ignore=LEFT_BY_RUNS, dirs_exist_ok=True)
    except OSError as error:
        raise GateError(f"Cannot make {folder}: {error.strerror}. Name a folder that you can write to.") from None
    (folder / "packages.yml").write_text(yaml.safe_dump({"packages": [{"local": str(package_folder())}]}), encoding="utf-8")
    return folder


@contextmanager
def inside(folder: Path) -> Iterator[Location]:
    """dbt's environment variables are put aside meanwhile: they could point the demo at a real warehouse."""
    before = Path.cwd()
    kept = {name: value for name, value in os.environ.items() if not name.startswith("DBT_") or name in KEPT_VARIABLES}
    os.chdir(folder)
    try:
        with patch.dict(os.environ, kept | NO_ENV_FILE, clear=True):
            location = Location(project_dir=folder, profiles_dir=folder, target="duckdb")
            invoke(["deps", "--log-level", "none", *location.dbt_options()])
            yield location
    finally:
        os.chdir(before)


def play(location: Location, night: Night) -> Outcome:
    # The operation gets the night's vars too, so that dbt parses the project once for both.
    tonight = replace(location, vars=day_vars(night.day))
    if night.operation:
        invoke(["run-operation", night.operation, "--log-level", "none", *tonight.dbt_options()])
    return build(tonight, night.selection, Job(Policy()))
