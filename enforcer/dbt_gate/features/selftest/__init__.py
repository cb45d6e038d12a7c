"""Try a target: every rule and mode, a hold, a repair and a rollback, in scratch schemas."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import Literal

from dbt_gate.dbt.location import Location
from dbt_gate.dbt.project import Project
from dbt_gate.dbt.safe_errors import all_rows_made_up
from dbt_gate.features.selftest.playing import STEPS, Play, cause_of
from dbt_gate.features.selftest.scratch import Scratch, create_schemas, drop_schemas, new_scratch, without_users_options

PREFIX = "dbt-gate-selftest-"


@dataclass(frozen=True)
class Step:
    name: str
    #: `lacks` is for what the engine is known not to have.
    outcome: Literal["pass", "fail", "lacks"]
    cause: str | None = None


@dataclass(frozen=True)
class Results:
    target: str
    adapter: str
    package: str
    schemas: tuple[str, str]
    steps: tuple[Step, ...]

    @property
    def ok(self) -> bool:
        return all(step.outcome != "fail" for step in self.steps)


def selftest(users: Location, keep: bool, progress: Callable[[str], None]) -> Results:
    """With `keep`, the scratch project and its schemas stay."""
    with nullcontext(mkdtemp(prefix=PREFIX)) if keep else TemporaryDirectory(prefix=PREFIX) as folder:
        scratch = new_scratch(users, Path(folder))
        with without_users_options(), all_rows_made_up():
            steps = _play(scratch, keep, progress)
    return Results(users.settings.target, scratch.adapter, str(scratch.package), scratch.schemas, tuple(steps))


def _play(scratch: Scratch, keep: bool, progress: Callable[[str], None]) -> list[Step]:
    project, play = Project(scratch.on_night(0), build_options={}), Play(scratch, progress)
    # A target that does not answer is refused here, while there is nothing to clean up.
    with project.connection.opened("dbt_gate_selftest"):
        progress(f"Scratch schemas: {', '.join(scratch.schemas)}")
    try:
        create_schemas(project, scratch)
        play.run()
    finally:
        if keep:
            progress(f"The schemas are kept, and so is the project with its logs: {scratch.location.root}")
        last = [] if keep else [_clean_up(scratch, progress)]
    return [_support(scratch), *(_step(play, name) for name in STEPS), *last]


def _support(scratch: Scratch) -> Step:
    if missing := scratch.missing:
        return Step("engine", "fail", f"Every other command refuses {scratch.adapter}, until it has {' and '.join(missing)}.")
    return Step("engine", "pass")


def _step(play: Play, name: str) -> Step:
    if name in play.failures:
        return Step(name, "fail", play.failures[name])
    return Step(name, "lacks", play.lacking[name]) if name in play.lacking else Step(name, "pass")


def _clean_up(scratch: Scratch, progress: Callable[[str], None]) -> Step:
    try:
        left, cause = drop_schemas(scratch), ""
    except Exception as error:
        left, cause = list(scratch.schemas), cause_of(error)
    if not left:
        return Step("cleanup", "pass")
    # After an error or Ctrl-C no step is printed.
    advice = f"Drop {' and '.join(left)} yourself. {cause}".strip()
    progress(advice)
    return Step("cleanup", "fail", advice)
