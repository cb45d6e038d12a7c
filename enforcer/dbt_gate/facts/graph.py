"""The project's nodes and tests, and the products that they form."""

import shlex
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Set
from dataclasses import dataclass, field
from functools import cached_property
from graphlib import TopologicalSorter

from dbt_gate.facts.tables import Table


@dataclass(frozen=True)
class Node:
    """A model, seed, snapshot, function or source."""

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
    #: `schema.name`, in lower case.
    place: str = ""
    #: A dbt selector for this node and no other.
    exact_selector: str = ""
    #: For a model whose table waits for the enforcer, the view of its next version.
    next_version: Table | None = None
    #: Below a published model, and on the way to none.
    follower: bool = False

    @property
    def published(self) -> bool:
        return self.next_version is not None

    @property
    def incremental(self) -> bool:
        return self.materialized == "incremental"

    @property
    def gated(self) -> bool:
        return self.materialized == "gated"

    @property
    def live(self) -> bool:
        """Holds no rows of its own: it shows whatever its parents, or its loader, have now."""
        return self.materialized in ("view", "ephemeral", "function", "source")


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
    #: A unit test, which reads fixtures and not the warehouse.
    unit: bool = False
    #: A generic test's `column_name`, and the `field` of a `relationships` test: in lower case, without quotes.
    column: str | None = None
    field: str | None = None


@dataclass(frozen=True)
class Exposure:
    label: str
    owner: str | None
    reads: tuple[str, ...]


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
    #: Data tests.
    tests: Mapping[str, TestNode]
    unit_tests: Mapping[str, TestNode] = field(default_factory=dict)
    exposures: tuple[Exposure, ...] = ()
    #: The target that the project was parsed for.
    target: str = "dev"
    #: The outside dbt that builds it, if one does.
    dbt: str | None = None

    def command(self, words: str, program: str = "dbt-gate") -> str:
        """A command for a message. It names the target and any outside dbt, so that it does the same wherever it is pasted."""
        targeted = f"{words} --target {shlex.quote(self.target)}"
        if not self.dbt:
            return f"{program} {targeted}"
        return f"{shlex.quote(self.dbt)} {targeted}" if program == "dbt" else f"{program} {targeted} --dbt {shlex.quote(self.dbt)}"

    def label_of(self, id: str) -> str:
        """For anything that dbt has a result for."""
        if id in self.nodes:
            return self.nodes[id].label
        if test := self.any_test(id):
            return f"the test {test.check} on {', '.join(self.nodes[subject].label for subject in test.subjects)}"
        return id.split(".", 2)[-1]

    def any_test(self, id: str) -> TestNode | None:
        return self.tests.get(id) or self.unit_tests.get(id)

    @cached_property
    def followers(self) -> frozenset[str]:
        return frozenset(node.id for node in self.nodes.values() if node.follower)

    def followers_of(self, ids: Iterable[str]) -> set[str]:
        """The followers that read these published models, directly or through other followers."""
        return self.with_descendants(ids, self.followers) & self.followers

    def published_above(self, id: str) -> set[str]:
        """The nearest published models that a node reads."""

        def parents(node: str) -> tuple[str, ...]:
            return () if node != id and self.nodes[node].published else self.nodes[node].parents

        return {node for node in reachable([id], parents) - {id} if self.nodes[node].published}

    @cached_property
    def views(self) -> Mapping[str, str]:
        """The views that dbt builds, by `Node.place`."""
        return {node.place: node.id for node in self.nodes.values() if node.materialized in ("view", "materialized_view")}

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
        publishing = {node.product for node in self.nodes.values() if node.published}
        members = defaultdict(set)
        for node in self.nodes.values():
            # A follower is built after its product is published, so that product cannot wait for it.
            if node.product and not (node.follower and node.product in publishing):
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

    def tests_for(self, scope: Scope, ids: Iterable[str]) -> list[TestNode]:
        """The data tests on `ids` that can bear on a product. One that reads a follower outside it runs only after the publish."""
        later = self.followers - scope.lineage
        return [test for test in self.tests_on(ids) if later.isdisjoint(test.reads)]

    def unit_tests_on(self, ids: Set[str]) -> list[TestNode]:
        return [test for _, test in sorted(self.unit_tests.items()) if test.subjects[0] in ids]

    def products_touched_by(self, ids: Set[str]) -> list[str]:
        """Those with one of their own models, or a test on one, among `ids`."""
        return [name for name, scope in self.scopes.items() if not ids.isdisjoint(self._with_tests(scope, scope.own))]

    def evidence_of(self, scopes: Iterable[Scope]) -> set[str]:
        """The nodes and tests whose results can bear on these products."""
        return {id for scope in scopes for id in self._with_tests(scope, scope.lineage)}

    def _with_tests(self, scope: Scope, ids: frozenset[str]) -> set[str]:
        tests = [*self.tests_for(scope, ids), *self.unit_tests_on(ids)]
        return {*ids, *(test.id for test in tests)}

    def _scope(self, name: str, own: set[str], tested: set[str]) -> Scope:
        lineage = reachable(own, self._inputs_of)
        anchors = own | {node for node in lineage if node in tested or self.nodes[node].gated}
        return Scope(name, frozenset(own), frozenset(self.with_descendants(anchors, lineage)), frozenset(lineage))

    def _inputs_of(self, id: str) -> list[str]:
        """The parents whose builds a node reads. A follower reads published tables, which have passed already."""
        node = self.nodes[id]
        return [parent for parent in node.parents if not (node.follower and self.nodes[parent].published)]


def reachable(starts: Iterable[str], neighbours: Callable[[str], Iterable[str]]) -> set[str]:
    seen = set(starts)
    pending = list(seen)
    while pending:
        fresh = set(neighbours(pending.pop())) - seen
        seen |= fresh
        pending += fresh
    return seen
