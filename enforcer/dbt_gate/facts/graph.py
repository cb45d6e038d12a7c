"""The project's nodes and tests, and the products that they form."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Set
from dataclasses import dataclass
from functools import cached_property
from graphlib import TopologicalSorter


@dataclass(frozen=True)
class Node:
    """A model, seed, snapshot or source."""

    id: str
    label: str
    selector: str
    materialized: str
    parents: tuple[str, ...]
    relation: str | None
    product: str | None
    #: Has `gate_` keys that mean nothing without a product, so it is a mistake that someone must be shown.
    orphaned: bool = False
    #: Calls `in_window` in its own SQL. A stamp knows better, once there is one.
    calls_in_window: bool = False

    @property
    def gated(self) -> bool:
        return self.materialized == "gated"

    @property
    def live(self) -> bool:
        """Holds no rows of its own: it shows whatever its parents, or its loader, have now."""
        return self.materialized in ("view", "ephemeral", "source")


@dataclass(frozen=True)
class TestNode:
    id: str
    check: str
    #: What it is on: one node for a generic test, and all that it reads for a singular one.
    subjects: tuple[str, ...]
    ours: bool
    enabled: bool
    #: A digest of its SQL and of the config that changes its meaning.
    definition: str
    #: Every node that it reads, its subjects too.
    reads: tuple[str, ...]
    compiled_path: str


@dataclass(frozen=True)
class Scope:
    """Which nodes and tests one product's verdict rests on."""

    name: str
    own: frozenset[str]
    required: frozenset[str]
    #: Its own nodes and all their ancestors.
    lineage: frozenset[str]


@dataclass(frozen=True)
class Graph:
    project_name: str
    nodes: Mapping[str, Node]
    tests: Mapping[str, TestNode]

    @cached_property
    def children(self) -> Mapping[str, list[str]]:
        children = defaultdict(list)
        for node in self.nodes.values():
            for parent in node.parents:
                children[parent].append(node.id)
        return children

    @cached_property
    def tests_by_subject(self) -> Mapping[str, list[TestNode]]:
        tests = defaultdict(list)
        for test in self.tests.values():
            for subject in test.subjects:
                tests[subject].append(test)
        return tests

    def tests_on(self, ids: Iterable[str]) -> list[TestNode]:
        found = {test.id: test for node in ids for test in self.tests_by_subject.get(node, ())}
        return [found[name] for name in sorted(found)]

    def with_ancestors(self, ids: Iterable[str]) -> set[str]:
        return reachable(ids, lambda node: self.nodes[node].parents)

    def in_build_order(self, ids: frozenset[str]) -> list[str]:
        return list(TopologicalSorter({node: [p for p in self.nodes[node].parents if p in ids] for node in sorted(ids)}).static_order())

    def with_descendants(self, ids: Iterable[str], within: Set[str]) -> set[str]:
        return reachable(ids, lambda node: (child for child in self.children.get(node, ()) if child in within))

    @cached_property
    def scopes(self) -> Mapping[str, Scope]:
        """Every product by name. The last one gathers what has a dbt_gate test and is required by no other."""
        members = defaultdict(set)
        for node in self.nodes.values():
            if node.product:
                members[node.product].add(node.id)
        tested = {subject for test in self.tests.values() if test.ours for subject in test.subjects}
        scopes = {name: self._scope(name, own, tested) for name, own in sorted(members.items())}

        covered = set().union(*(scope.required for scope in scopes.values()))
        if rest := (tested | {node.id for node in self.nodes.values() if node.orphaned}) - covered:
            name = self.project_name if self.project_name not in scopes else f"{self.project_name}_unassigned"
            scopes[name] = self._scope(name, rest, tested)
        return scopes

    def products_requiring(self, node: str) -> list[str]:
        return [name for name, scope in self.scopes.items() if node in scope.required]

    def products_touched_by(self, ids: Set[str]) -> list[str]:
        """Those with one of their own models, or a test on one, among `ids`."""
        return [name for name, scope in self.scopes.items() if not ids.isdisjoint([*scope.own, *(t.id for t in self.tests_on(scope.own))])]

    def evidence_of(self, scopes: Iterable[Scope]) -> set[str]:
        """The nodes and tests whose results can bear on these products."""
        lineage = {node for scope in scopes for node in scope.lineage}
        return lineage | {test.id for test in self.tests_on(lineage)}

    def _scope(self, name: str, own: set[str], tested: set[str]) -> Scope:
        lineage = self.with_ancestors(own)
        anchors = own | {node for node in lineage if node in tested or self.nodes[node].gated}
        return Scope(name, frozenset(own), frozenset(self.with_descendants(anchors, lineage)), frozenset(lineage))


def reachable(starts: Iterable[str], neighbours: Callable[[str], Iterable[str]]) -> set[str]:
    seen = set(starts)
    pending = list(seen)
    while pending:
        fresh = set(neighbours(pending.pop())) - seen
        seen |= fresh
        pending += fresh
    return seen
