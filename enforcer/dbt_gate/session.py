"""A parsed project with an open connection: what every command starts from."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta

from dbt_gate.dbt.artifacts import Invocation
from dbt_gate.dbt.location import Location
from dbt_gate.dbt.project import Project
from dbt_gate.errors import GateError
from dbt_gate.ledger.store import Store
from dbt_gate.migration import MigratingStore, upgrade_mistakes
from dbt_gate.warehouse import engine_class, has_module
from dbt_gate.warehouse.base import Engine

LOCK_TIMEOUT = timedelta(seconds=10)


@dataclass(frozen=True)
class Session:
    project: Project
    engine: Engine
    store: Store


@contextmanager
def open_session(location: Location, run: Invocation | None = None, lock_timeout: timedelta = LOCK_TIMEOUT) -> Iterator[Session]:
    """With `run`, which is then being judged, take the target, the vars and the clock that it used. Otherwise dbt chooses."""
    project = Project(location.like(run.args), run.started_at) if run else Project(location)
    with connected(project, lock_timeout) as session:
        yield session


@contextmanager
def connected(project: Project, lock_timeout: timedelta = LOCK_TIMEOUT) -> Iterator[Session]:
    name = project.connection.engine_name
    project.dialect.call("refuse_other_adapter", has_module(name))
    engine = engine_class(name)(project.connection, project.dialect, lock_timeout)
    with engine.connected():
        store = MigratingStore(engine)
        store.open()
        yield Session(project, engine, store)


def check_setup(session: Session) -> None:
    """Stop a project that cannot publish anything as it is, before anything is changed."""
    project = session.project
    check_vars(project)
    mistakes = list(project.setup_mistakes)
    mistakes += upgrade_mistakes(project, session.store, mistakes)
    if mistakes:
        raise GateError("\n".join(dict.fromkeys(mistakes)))


def check_vars(project: Project) -> None:
    """A bad var is no one product's fault, so it is refused before any is decided."""
    _ = project.clock, project.queue_limit, project.steps_kept
