"""A parsed project with an open connection: what every command starts from."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import timedelta

from dbt_gate.dbt.artifacts import Invocation, read_run
from dbt_gate.dbt.location import Location
from dbt_gate.dbt.project import Project
from dbt_gate.errors import GateError
from dbt_gate.ledger.store import Store
from dbt_gate.warehouse import engine_class
from dbt_gate.warehouse.base import Engine

LOCK_TIMEOUT = timedelta(seconds=10)
VARS_OF_ONE_NIGHT = ("gate_start", "gate_end", "gate_now", "gate_pins", "gate_backfill")


@dataclass(frozen=True)
class Session:
    project: Project
    engine: Engine
    store: Store


@contextmanager
def open_session(location: Location, run: Invocation | None = None, lock_timeout: timedelta = LOCK_TIMEOUT) -> Iterator[Session]:
    """With `run`, take the target, the vars and the clock that it used."""
    project = Project(location.like(run.args), run.started_at) if run else Project(location)
    engine = engine_class(project.connection.engine_name)(project.connection, project.dialect, lock_timeout)
    with engine.connected():
        store = Store(engine)
        store.open()
        yield Session(project, engine, store)


def like_last_run(location: Location) -> Location:
    """For commands that need no artifacts: follow the last run's target and vars, if there is one at hand, but not its night."""
    with suppress(GateError):
        args = read_run(location.artifacts / "run_results.json").args
        lasting = {name: value for name, value in (args.get("vars") or {}).items() if name not in VARS_OF_ONE_NIGHT}
        return replace(location.like(args | {"vars": lasting}), cached_vars=args.get("vars") or {})
    return location


def check_vars(project: Project) -> None:
    """A bad var is no one product's fault, so it is refused before any is decided."""
    _ = project.clock, project.queue_limit
