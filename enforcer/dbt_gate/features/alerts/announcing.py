"""Who hears what of a run's outcome, or of a rollback."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property, partial

from dbt_gate.dbt.location import Location
from dbt_gate.dbt.written import tested_column
from dbt_gate.enforce.way_out import next_step_of
from dbt_gate.errors import GateError
from dbt_gate.facts.verdict import Decision, Followers, Outcome, Verdict
from dbt_gate.features.alerts import wording
from dbt_gate.features.alerts.messenger import Messenger
from dbt_gate.features.alerts.routes import DEFAULT, Destination, variable_of
from dbt_gate.features.alerts.troubles import BUILD, FAILED, GATE, ROLLBACK, WARNING, WARNINGS, Topic, Trouble, problem, troubles_of
from dbt_gate.features.alerts.wording import Alert, Situation
from dbt_gate.features.reach import readers_below
from dbt_gate.ledger import runs
from dbt_gate.ledger.days import Days, read_days
from dbt_gate.session import Session


def announce_error(messenger: Messenger, location: Location, error: str | None) -> None:
    """An error that stopped all deciding or, with None, that there was none."""
    worded = partial(wording.about_error, job=_job_of(location), error=error)
    for destination in messenger.routes.for_errors if error else messenger.routes.all:
        messenger.tell(destination, None, GATE, [problem("undecided", error)] if error else [], worded)


def _job_of(location: Location) -> tuple[str, str]:
    """The project and the target, as well as they can be known when dbt cannot read the project."""
    name = None
    with suppress(GateError, OSError):
        name = re.search(r"""(?m)^name:\s*['"]?(\w+)""", (location.root / "dbt_project.yml").read_text("utf-8", "replace"))
    return name[1] if name else "dbt", location.target or os.environ.get("DBT_TARGET") or "default"


def announce_outcome(messenger: Messenger, session: Session, outcome: Outcome) -> None:
    for verdict in outcome.verdicts:
        if not _is_retry(verdict):
            _ProductNews(messenger, session, verdict.product).of_verdict(verdict)
    _announce_failures(messenger, session, outcome)


def announce_rollback(messenger: Messenger, session: Session, product: str, followers: Followers) -> None:
    _ProductNews(messenger, session, product).of_rollback(followers)


def _is_retry(verdict: Verdict) -> bool:
    """`enforce` was run again on a build that it has published, as by a retried task, and nothing else is wrong."""
    return verdict.repeated and verdict.decision is Decision.undecided and len(verdict.objections) == 1


class _ProductNews:
    def __init__(self, messenger: Messenger, session: Session, name: str) -> None:
        self._messenger, self._session = messenger, session
        self._product = session.project.product(name)

    def of_verdict(self, verdict: Verdict) -> None:
        project = self._session.project
        failing = [finding.test for finding in verdict.findings if finding.outcome != "pass"]
        troubles = troubles_of(verdict, {test: column for test in failing if (column := tested_column(project, test))})
        self._warn_of_unrouted(troubles)
        for destination in self._messenger.routes.all:
            theirs = [trouble for trouble in troubles if destination in self._audience(trouble)]
            if verdict.publish:
                self._of_publish(destination, verdict, theirs)
            # Whoever hears of none of what holds the product must not be told that it has recovered.
            elif any(trouble.kind != WARNING for trouble in theirs):
                self._tell(destination, GATE, theirs, verdict.headline, verdict.next_step, verdict.run_id)

    def _of_publish(self, destination: Destination, verdict: Verdict, warnings: Sequence[Trouble]) -> None:
        was_held = GATE.among(self._messenger.told(destination, self._product.name))
        if was_held and not self._newer_day_is_held(verdict):
            self._tell(destination, GATE, [], verdict.headline, None, verdict.run_id)
        elif (entry := self._entry(verdict.run_id)) and entry.allowed:
            # With no recovery to say it, the owner would never hear.
            allowance = Trouble(WARNING, f"allowed {entry.allowed}", "It was published only because someone allowed it.")
            warnings = [*warnings, allowance] if destination in self._audience(allowance) else warnings
        self._tell(destination, WARNINGS, warnings, verdict.headline, None, verdict.run_id)

    def of_rollback(self, followers: Followers) -> None:
        entry = runs.newest(self._session.store, self._product.name, "rollback")
        assert entry
        trouble = Trouble(ROLLBACK, str(entry.run_id), " ".join(followers.troubles))
        self._warn_of_unrouted([trouble])
        for destination in self._audience(trouble):
            self._tell(destination, GATE, [trouble], entry.message, next_step_of(self._session, self._product, entry), entry.run_id)

    def _tell(
        self, destination: Destination, topic: Topic, troubles: Sequence[Trouble], headline: str, rebuild: str | None, run_id: int | None
    ) -> None:
        def worded(kind: str) -> Alert:
            entry = self._entry(run_id)
            situation = Situation(
                headline=headline,
                notes=entry.notes if entry else [],
                lacking=self._days.lacking.keys() if kind in (GATE.ending, ROLLBACK) else (),
                touches=readers_below(self._session.project, self._product) if kind in GATE.kinds else (),
                rebuild=rebuild,
            )
            return wording.about_product(kind, topic, self._product, situation, troubles)

        self._messenger.tell(destination, self._product.name, topic, troubles, worded)

    def _audience(self, trouble: Trouble) -> set[Destination]:
        """What keeps a product from its readers is also its owner's business, whoever owns the test."""
        owner = self._product.owner
        return self._messenger.routes.to([trouble.owner or owner] + ([] if trouble.kind == WARNING else [owner]))

    def _warn_of_unrouted(self, troubles: Sequence[Trouble]) -> None:
        for owner in {each.owner or self._product.owner for each in troubles if not self._audience(each)}:
            variables = f"{variable_of(owner)} or {DEFAULT}" if owner else DEFAULT
            self._messenger.warn(f"{self._product.name}: no alert can be sent. Set {variables}.")

    def _newer_day_is_held(self, verdict: Verdict) -> bool:
        """Mending an earlier day does not end the incident of a later one."""
        newest = max(filter(None, self._days.readers.rows), default=None)
        return bool(verdict.window and newest and newest >= verdict.window.end and self._days.state_of(newest) in GATE.kinds)

    def _entry(self, run_id: int | None) -> runs.Entry | None:
        return runs.entries(self._session.store, self._product.name, f"run_id = {run_id}")[0] if run_id else None

    @cached_property
    def _days(self) -> Days:
        return read_days(self._session.store, self._product, self._session.project.clock)


def _announce_failures(messenger: Messenger, session: Session, outcome: Outcome) -> None:
    """What exit code 3 stands for. Another job may select other models, so a failure is over only once its node has run well."""
    project, followers = session.project, outcome.followers
    graph = project.graph
    subjects = {graph.label_of(id): test.subjects[0] for id, test in (*graph.tests.items(), *graph.unit_tests.items())}
    subjects |= {node.label: node.id for node in graph.nodes.values()}

    def trouble(label: str, says: str, next_step: str | None = None) -> Trouble:
        model = project.model(subjects[label]) if label in subjects else None
        owner, runbook = (model.owner, model.runbook) if model else (None, None)
        return Trouble(FAILED, label, f"{label} {says}.", owner, runbook, next_step)

    troubles = [trouble(label, "failed in dbt") for label in outcome.failed]
    troubles += [trouble(label, "failed after the publish, which stands") for label in followers.failed]
    troubles += [trouble(label, "is stale", "The job's log has the dbt command that builds it.") for label in followers.owed]
    # A hook is not in the graph, and runs with every job.
    unseen = subjects.keys() - {*outcome.succeeded, *(each.about for each in troubles)}

    routes = messenger.routes
    for destination in routes.all:
        theirs = [each for each in troubles if destination in (routes.to([each.owner]) or routes.for_errors)]
        told = messenger.told(destination, None)
        theirs += [trouble(label, "has not been built since it failed") for label in sorted(unseen) if f"{FAILED}: {label}" in told]
        messenger.tell(destination, None, BUILD, theirs, partial(wording.about_failures, graph=graph, troubles=theirs))
