"""One pass through the gate, with its alerts: what the command line and the Python API share."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, replace
from datetime import date, timedelta
from pathlib import Path

from dbt_gate.commands import build as building
from dbt_gate.commands.judge import Job, judge
from dbt_gate.dbt.artifacts import Invocation, read_runs
from dbt_gate.dbt.location import Location
from dbt_gate.dbt.project import Project
from dbt_gate.errors import GateError
from dbt_gate.facts.verdict import Outcome, Policy
from dbt_gate.features.alerts import alerting
from dbt_gate.session import Session


@dataclass(frozen=True)
class Request:
    location: Location
    policy: Policy
    only: Sequence[str]
    results: Sequence[Path]
    lock_timeout: timedelta
    alerts: bool
    progress: Callable[[str], None]
    #: Takes what went wrong with an alert.
    warn: Callable[[str], None]

    def alerting(
        self, judged_run: Callable[[], Invocation | None] = lambda: None
    ) -> AbstractContextManager[Callable[[Session, Outcome], None]]:
        return alerting(self.location, self.alerts and not self.policy.dry_run, self.progress, self.warn, judged_run)

    def job(self, then: Callable[[Session, Outcome], None]) -> Job:
        return Job(self.policy, self.only, self.lock_timeout, self.progress, then)

    def last_run(self) -> Invocation | None:
        with suppress(GateError):
            return read_runs(self.location.artifacts, self.results)[-1]
        return None


def build(request: Request, dbt_arguments: Sequence[str], day: date | None) -> Outcome:
    location = replace(request.location, vars=request.location.vars | building.day_vars(day)) if day else request.location
    with request.alerting() as announce:
        return building.build(location, dbt_arguments, request.job(announce), request.results)


def enforce(request: Request) -> Outcome:
    with request.alerting(request.last_run) as announce:
        runs = read_runs(request.location.artifacts, request.results)
        project = Project(request.location.like(runs[-1].args), runs[-1].started_at)
        return judge(project, runs, request.job(announce), answers_for_all=False)
