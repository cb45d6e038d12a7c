"""What follows a dbt run: decide and publish, build the followers, and account for whatever else failed."""

from collections.abc import Callable, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import timedelta

from dbt_gate.commands.views import make_views, restore_for_good
from dbt_gate.dbt.artifacts import Invocation
from dbt_gate.dbt.project import Project
from dbt_gate.enforce import enforce
from dbt_gate.errors import DatabaseError
from dbt_gate.facts.graph import Graph
from dbt_gate.facts.verdict import Followers, Outcome, Policy
from dbt_gate.followers.building import Due, follow, labels_of, name_followers
from dbt_gate.followers.ledger import note_followers, table_states
from dbt_gate.followers.stale import failures_in, next_turn, ready_and_waiting, stale_among
from dbt_gate.ledger.results import merged_results
from dbt_gate.session import LOCK_TIMEOUT, Session, connected


@dataclass(frozen=True)
class Job:
    """What one `build` or `enforce` was asked to do."""

    policy: Policy
    only: Sequence[str] = ()
    lock_timeout: timedelta = LOCK_TIMEOUT
    progress: Callable[[str], None] = lambda _: None
    #: Gets the outcome while a session is still open.
    then: Callable[[Session, Outcome], None] = lambda *_: None


def judge(project: Project, runs: Sequence[Invocation], job: Job, answers_for_all: bool) -> Outcome:
    """`answers_for_all` is for a job that ran dbt itself, so that nobody else will report the products that `only` leaves out."""
    return _Judging(project, list(runs), job, answers_for_all).outcome()


@dataclass
class _Judging:
    """A product below a snapshot is built once the one above is published, and has followers of its own. So this goes in rounds."""

    project: Project
    runs: list[Invocation]
    job: Job
    answers_for_all: bool
    #: The nodes that its rounds have had dbt build, and what became of them.
    tried: set[str] = field(default_factory=set)
    followers: Followers = field(default_factory=Followers)
    #: Views and hooks that failed.
    troubles: set[str] = field(default_factory=set)

    def outcome(self) -> Outcome:
        project, job, judged = self.project, self.job, self.runs[-1]
        outcome, due = None, Due()
        while True:
            with connected(project, job.lock_timeout) as session:
                outcome = self._decided_again(session, outcome, due) if outcome else self._decided(session)
                due, failed = self._left_after(session, outcome)
                if not due.ready or not job.policy.followers or job.policy.dry_run or self.followers.owed:
                    return self._finished(session, outcome, due, failed)
            followers, run = follow(project, due, judged, job.lock_timeout, job.progress)
            self.followers = self.followers.then(followers)
            self.tried |= next_turn(project.graph, due.ready, due.states)[0]
            self.runs += [run] if run else []

    @property
    def _mends_views(self) -> bool:
        """`enforce --dry-run` changes nothing."""
        return self.answers_for_all or not self.job.policy.dry_run

    def _decided(self, session: Session) -> Outcome:
        job = self.job
        if self._mends_views:
            session.engine.restore_views()
        return enforce(session, self.runs, job.policy, job.only, job.progress)

    def _decided_again(self, session: Session, outcome: Outcome, due: Due) -> Outcome:
        """The products that were waiting for the followers which have now been built."""
        scopes = self.project.graph.scopes
        ready = [name for name in outcome.deferred if due.waiting.isdisjoint(scopes[name].lineage)]
        if not ready or self.followers.owed:
            return outcome
        late = enforce(session, self.runs, self.job.policy, ready, self.job.progress, self.tried)
        deferred = {*outcome.deferred} - {verdict.product for verdict in late.verdicts}
        return replace(outcome, verdicts=outcome.verdicts + late.verdicts, deferred=tuple(sorted(deferred)))

    def _left_after(self, session: Session, outcome: Outcome) -> tuple[Due, set[str]]:
        try:
            if not self.job.policy.dry_run:
                self.troubles |= make_views(session)
            return _what_is_left(session, self.runs, outcome, self.job.only, self.tried)
        except DatabaseError:
            # A verdict has said that the warehouse is in trouble, and the ledger keeps what is stale.
            if outcome.publish:
                raise
            return Due(), set()

    def _finished(self, session: Session, outcome: Outcome, due: Due, failed: Set[str]) -> Outcome:
        graph, job = self.project.graph, self.job
        if self._mends_views:
            with suppress(DatabaseError):
                self.troubles |= restore_for_good(session)
        followers = self.followers if self.followers.owed else self.followers.then(name_followers(self.project, due))
        unaccounted = {*labels_of(graph, failed - _accounted_for(graph, outcome, job, self.answers_for_all))} - {*followers.failed}
        after_commits = {label for verdict in outcome.verdicts for label in verdict.failed}
        outcome = replace(
            outcome,
            followers=Followers() if job.policy.dry_run else followers,
            failed=tuple(sorted(unaccounted | after_commits | self.troubles)),
            succeeded=_succeeded(graph, self.runs),
            withheld=_withheld(graph, self.runs, outcome, due.ready | due.waiting | failed),
        )
        job.then(session, outcome)
        return outcome


def _succeeded(graph: Graph, runs: Sequence[Invocation]) -> tuple[str, ...]:
    return labels_of(graph, {id for run in runs for id, result in run.results.items() if not result.broke and not result.failed})


def _withheld(graph: Graph, runs: Sequence[Invocation], outcome: Outcome, behind: Set[str]) -> tuple[str, ...]:
    """`behind` are the followers that are still stale, and what failed."""
    ran = {node for run in runs for node in run.results if node in graph.nodes}
    served = {node for each in outcome.verdicts if (each.publish or each.repeated) and not outcome.dry_run for node in each.unique_ids}
    unpublished = {node for node in ran - served if graph.nodes[node].published}
    unflagged = {node.id for node in graph.nodes.values() if not node.published}
    return tuple(sorted(ran & (graph.with_descendants(unpublished, unflagged) | behind)))


def _what_is_left(
    session: Session, runs: Sequence[Invocation], outcome: Outcome, only: Sequence[str], tried: Set[str]
) -> tuple[Due, set[str]]:
    """The job's followers that are stale and have not been `tried`, and the nodes that failed."""
    graph, target = session.project.graph, session.project.target
    states = note_followers(session, runs, record=False)
    results = [result for run in runs if run.args.get("target", target) == target for result in run.results.values()]
    failed = failures_in(graph, results, stale_among(states))
    # An invocation that was enforced before may have mended one since.
    newest = merged_results(session.store, {result.id: result for result in results}, failed)
    allowed = {finding.test for verdict in outcome.verdicts for finding in verdict.findings if finding.allowed}
    failed = {id for id in failed - allowed if newest[id].failed}

    decided = {node for verdict in outcome.verdicts for node in graph.scopes[verdict.product].own}
    decided |= _views_changed(graph, {result.id for result in results}, only)
    awaited = {node for name in outcome.deferred for node in graph.scopes[name].lineage}
    stale = {node for node in stale_among(states) if node in awaited or graph.awaited_by(node) & decided}
    tables_now = table_states(session, {table for node in stale for table in graph.awaited_by(node)})
    unsettled = {table for table, state in tables_now.items() if state.pending_since}
    for verdict in outcome.verdicts:
        if not verdict.publish and not verdict.repeated:
            unsettled |= graph.scopes[verdict.product].own - graph.views_between
    ready, waiting = ready_and_waiting(graph, stale, unsettled, failed | (stale & tried))
    return Due(ready, waiting - tried, states), failed


def _views_changed(graph: Graph, ran: Set[str], only: Sequence[str]) -> set[str]:
    """A view between published models changes after its own build, or with a flagged view below it. Give this job's."""
    views = graph.with_ancestors(graph.staged_views & ran) & graph.views_between
    return {view for view in views if not only or any(view in graph.scopes[name].required for name in only)}


def _accounted_for(graph: Graph, outcome: Outcome, job: Job, answers_for_all: bool) -> set[str]:
    """The nodes whose failure a verdict reports: this job's, or that of the job which decides the other products."""
    names = {verdict.product for verdict in outcome.verdicts if not verdict.publish}
    if job.only and not answers_for_all:
        names |= graph.scopes.keys() - {*job.only}
    return graph.evidence_of(graph.scopes[name] for name in names)
