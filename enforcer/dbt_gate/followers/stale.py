"""Which followers need a build, and which of them can have it now? Pure."""

from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from datetime import datetime

from dbt_gate.facts.evidence import Result
from dbt_gate.facts.graph import Graph, Node
from dbt_gate.facts.window import Moment


@dataclass(frozen=True)
class FollowerState:
    """The ledger's memory of one follower, or of a view that a change of columns dropped."""

    #: Since when it is stale, and so needs a build. None if it is not.
    owed_since: Moment | None = None
    #: When its last good build began.
    built_at: Moment | None = None
    #: Whether a run that left it stale was a --full-refresh.
    full_refresh: bool = False
    #: Whether its last build ended in an error.
    failed: bool = False


@dataclass(frozen=True)
class TableState:
    """A published model, or a view between two, as far as its followers care."""

    #: When the build began that is still to be published, if there is one, and the followers that were selected with it.
    pending_since: datetime | None = None
    selected_followers: tuple[str, ...] = ()
    #: When it was last published, rolled back or made.
    changed_at: datetime | None = None


@dataclass(frozen=True)
class SeenInRuns:
    """What the runs at hand show of one follower."""

    result: Result | None = None
    #: When a run began that left it out, to build it after the publish.
    left_out_at: datetime | None = None
    #: When it was built by a run that was killed before it could say so.
    built_at: datetime | None = None
    full_refresh: bool = False


def state_after(node: Node, state: FollowerState, seen: SeenInRuns, tables: Sequence[TableState]) -> FollowerState:
    """`tables` are the published tables that it reads. Seeing the same again changes nothing."""
    succeeded = seen.result if seen.result and not seen.result.broke else None
    built_at = _latest([state.built_at, seen.built_at, succeeded.started_at if succeeded else None])
    changed_at = _latest(table.changed_at for table in tables)
    waits = node.follower or node.late
    pending = waits and any(table.pending_since for table in tables)

    asked = [seen.left_out_at, *(table.pending_since for table in tables if node.id in table.selected_followers)]
    # An incremental follower that ran has kept what it read, so another build would not replace that.
    if seen.result and waits and not (succeeded and node.incremental and not node.gated):
        read_too_early = pending or (changed_at is not None and seen.result.started_at < changed_at)
        asked.append(seen.result.started_at if read_too_early else None)
    owed_since = _latest([state.owed_since, *asked])

    needed_after = _latest([owed_since, changed_at])
    is_current = built_at is not None and needed_after is not None and built_at >= needed_after
    if owed_since is None or (is_current and not pending):
        return FollowerState(built_at=built_at)
    full_refresh = state.full_refresh or (owed_since != state.owed_since and seen.full_refresh)
    return FollowerState(owed_since, built_at, full_refresh, failed=seen.result.status == "error" if seen.result else state.failed)


def next_turn(graph: Graph, ready: Set[str], states: Mapping[str, FollowerState]) -> tuple[set[str], bool]:
    """The followers that one command can build next, and whether it has --full-refresh, which is for all of them."""
    incremental = {node for node in ready if graph.nodes[node].incremental}
    refreshed = {node for node in incremental if states[node].full_refresh}
    if refreshed and (first := set(ready) - graph.with_descendants(incremental - refreshed, graph.nodes.keys())) & refreshed:
        return first, True
    return set(ready) - graph.with_descendants(refreshed, graph.nodes.keys()), False


def ready_and_waiting(graph: Graph, stale: Set[str], unsettled: Set[str], failed: Set[str]) -> tuple[set[str], set[str]]:
    """`unsettled` are the published models whose batches are held or undecided, and `failed` the nodes and tests that failed in dbt."""
    broken = set(failed)
    for test in filter(None, map(graph.any_test, failed)):
        broken.update(test.subjects)
    unsettled = {*unsettled, *(node for node in stale if graph.nodes[node].next_version)}
    waiting = {node for node in stale if graph.awaited_by(node) & unsettled or graph.with_ancestors([node]) & broken}
    return set(stale) - waiting, waiting


def failures_in(graph: Graph, results: Iterable[Result], stale: Set[str]) -> set[str]:
    """What failed in dbt. A follower that is stale, or a test of one, ran too early to count."""
    newest: dict[str, Result] = {}
    for result in results:
        newest[result.id] = result.merged(newest.get(result.id))
    return {id for id, result in newest.items() if result.failed and stale.isdisjoint(_nodes_of(graph, id))}


def stale_among(states: Mapping[str, FollowerState]) -> set[str]:
    return {node for node, state in states.items() if state.owed_since}


def _nodes_of(graph: Graph, id: str) -> tuple[str, ...]:
    test = graph.any_test(id)
    return test.reads if test else (id,)


def _latest(times: Iterable[datetime | None]) -> datetime | None:
    return max(filter(None, times), default=None)
