"""Build the followers that need it, or say how."""

from collections.abc import Callable, Mapping, Set
from dataclasses import dataclass, field, replace
from datetime import timedelta

from dbt_gate.dbt.artifacts import Invocation
from dbt_gate.dbt.project import Project
from dbt_gate.errors import GateError
from dbt_gate.facts.graph import Graph
from dbt_gate.facts.verdict import Followers
from dbt_gate.followers.ledger import note_followers
from dbt_gate.followers.stale import FollowerState, next_turn
from dbt_gate.followers.with_dbt import build_followers, command_for
from dbt_gate.session import connected


@dataclass(frozen=True)
class Due:
    """One job's followers that are stale."""

    ready: Set[str] = frozenset()
    #: Those that read a table which is not published, or a node that failed.
    waiting: Set[str] = frozenset()
    states: Mapping[str, FollowerState] = field(default_factory=dict)


def name_followers(project: Project, due: Due) -> Followers:
    graph, left, commands = project.graph, set(due.ready), []
    while left:
        turn, full_refresh = next_turn(graph, left, due.states)
        commands.append(command_for(project, [graph.nodes[node].selector for node in turn], full_refresh))
        left -= turn
    return Followers(skipped=labels_of(graph, due.waiting), owed=labels_of(graph, due.ready), command=" && ".join(commands) or None)


def follow(
    project: Project, due: Due, judged: Invocation | None, lock_timeout: timedelta, progress: Callable[[str], None]
) -> tuple[Followers, Invocation | None]:
    """Build those of the next turn. Call it with no session open, since dbt closes every connection. Trouble here never hides a verdict."""
    graph = project.graph
    turn, full_refresh = next_turn(graph, due.ready, due.states)
    progress("Building the followers")
    try:
        run = build_followers(project, turn, due.waiting | (due.ready - turn), full_refresh, judged, progress)
        # The flag was for these followers, and not for those that the run left out.
        run = replace(run, args=run.args | {"full_refresh": False})
        with connected(project, lock_timeout) as session, session.store.locked():
            note_followers(session, [run], record=True)
    except GateError as error:
        progress(str(error))
        return name_followers(project, due), None

    failed = {id for id, result in run.results.items() if result.failed}
    built = {id for id, result in run.results.items() if id in due.ready and not result.broke}
    skipped = (due.ready | due.waiting) - built - failed
    statuses = {id: result.status for id, result in run.results.items()}
    return Followers(labels_of(graph, built), labels_of(graph, failed), labels_of(graph, skipped), results=statuses), run


def labels_of(graph: Graph, ids: Set[str]) -> tuple[str, ...]:
    return tuple(sorted({graph.label_of(id) for id in ids}))
