"""What follows a dbt run: decide and publish, build the followers, and account for whatever else failed."""

from collections.abc import Callable, Sequence, Set
from dataclasses import dataclass, replace
from datetime import timedelta

from dbt_gate.commands.followers import Due, follow, labels_of, name_followers
from dbt_gate.dbt.artifacts import Invocation
from dbt_gate.dbt.project import Project
from dbt_gate.decide.followers import failures_in, owed_among, ready_and_waiting
from dbt_gate.enforce import enforce
from dbt_gate.errors import DatabaseError
from dbt_gate.facts.graph import Graph
from dbt_gate.facts.verdict import Outcome, Policy
from dbt_gate.following import note_followers, states_of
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
    with connected(project, job.lock_timeout) as session:
        outcome = enforce(session, runs, job.policy, job.only, job.progress)
        outcome = replace(outcome, succeeded=_succeeded(project.graph, runs))
        try:
            due, failed = _what_is_left(session, runs, outcome)
        except DatabaseError:
            # A verdict has said that the warehouse is in trouble, and the ledger keeps what is owed.
            if outcome.publish:
                raise
            due, failed = Due(), set()
        if not due.ready or not job.policy.followers or job.policy.dry_run:
            followers = name_followers(project, Due() if job.policy.dry_run else due)
            return _finished(session, replace(outcome, followers=followers), failed, job, answers_for_all)

    followers, run = follow(project, due, runs[-1], job.lock_timeout, job.progress)
    outcome = replace(outcome, followers=followers, succeeded=_succeeded(project.graph, [*runs, run] if run else runs))
    with connected(project, job.lock_timeout) as session:
        scopes = project.graph.scopes
        if run and (ready := [name for name in outcome.deferred if due.waiting.isdisjoint(scopes[name].lineage)]):
            late = enforce(session, [*runs, run], job.policy, ready, job.progress)
            deferred = {*outcome.deferred} - {verdict.product for verdict in late.verdicts}
            outcome = replace(outcome, verdicts=outcome.verdicts + late.verdicts, deferred=tuple(sorted(deferred)))
        return _finished(session, outcome, failed, job, answers_for_all)


def _succeeded(graph: Graph, runs: Sequence[Invocation]) -> tuple[str, ...]:
    return labels_of(graph, {id for run in runs for id, result in run.results.items() if not result.broke and not result.failed})


def _what_is_left(session: Session, runs: Sequence[Invocation], outcome: Outcome) -> tuple[Due, set[str]]:
    """The job's followers that are owed a build, and the nodes that failed."""
    graph, target = session.project.graph, session.project.target
    debts = note_followers(session, runs, record=False)
    results = [result for run in runs if run.args.get("target", target) == target for result in run.results.values()]
    failed = failures_in(graph, results, owed_among(debts))
    # An invocation that was enforced before may have mended one since.
    newest = merged_results(session.store, {result.id: result for result in results}, failed)
    allowed = {finding.test for verdict in outcome.verdicts for finding in verdict.findings if finding.allowed}
    failed = {id for id in failed - allowed if newest[id].failed}

    decided = {node for verdict in outcome.verdicts for node in graph.scopes[verdict.product].own}
    awaited = {node for name in outcome.deferred for node in graph.scopes[name].lineage}
    owed = {node for node in owed_among(debts) if node in awaited or graph.published_above(node) & decided}
    states = states_of(session, {table for node in owed for table in graph.published_above(node)})
    unsettled = {table for table, state in states.items() if state.pending_since}
    for verdict in outcome.verdicts:
        if not verdict.publish and not verdict.repeated:
            unsettled |= graph.scopes[verdict.product].own
    return Due(*ready_and_waiting(graph, owed, unsettled, failed), debts), failed


def _finished(session: Session, outcome: Outcome, failed: Set[str], job: Job, answers_for_all: bool) -> Outcome:
    graph = session.project.graph
    unaccounted = failed - _accounted_for(graph, outcome, job, answers_for_all)
    outcome = replace(outcome, failed=labels_of(graph, unaccounted))
    job.then(session, outcome)
    return outcome


def _accounted_for(graph: Graph, outcome: Outcome, job: Job, answers_for_all: bool) -> set[str]:
    """The nodes whose failure a verdict reports: this job's, or that of the job which decides the other products."""
    names = {verdict.product for verdict in outcome.verdicts if not verdict.publish}
    if job.only and not answers_for_all:
        names |= graph.scopes.keys() - {*job.only}
    return graph.evidence_of(graph.scopes[name] for name in names)
