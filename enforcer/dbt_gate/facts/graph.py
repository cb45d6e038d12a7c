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
    #: Calls `dbt_gate.batch` in its own SQL.
    calls_batch: bool = False
    #: `schema.name`, in lower case.
    place: str = ""
    #: A dbt selector for this node and no other.
    exact_selector: str = ""
    #: For a model that waits for the enforcer, or a view between two that do, the view of its next version.
    next_version: Table | None = None
    #: Below a published model, and on the way to none but through a snapshot.
    follower: bool = False
    #: Below such a snapshot and on the way to a published model, so it is built after the snapshot.
    late: bool = False
    #: It has `gate_publish`, and the gate builds it.
    flagged: bool = False
    #: It has `gate_publish`, and is of a kind that dbt builds before anything is judged.
    left_to_dbt: bool = False
    has_post_hooks: bool = False
    has_grants_or_docs: bool = False
    #: Whether --full-refresh applies to it.
    refreshes: bool = True
    #: A snapshot that goes by a time of change, and so never takes an older row.
    only_moves_on: bool = False

    @property
    def published(self) -> bool:
        return self.next_version is not None and (self.flagged or self.gated)

    @property
    def incremental(self) -> bool:
        return self.materialized == "incremental"

    @property
    def gated(self) -> bool:
        """Whether its rows go through the gate's build."""
        return self.materialized == "gated" or (self.flagged and self.materialized != "view")

    @property
    def staged_view(self) -> bool:
        """A view that has a next version. The enforcer makes it at its own name."""
        return self.materialized == "view" and self.next_version is not None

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

    @property
    def name(self) -> str:
        """As dbt prints and selects it."""
        return self.check if self.unit or "." not in self.id else self.id.split(".")[2]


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
    #: The --vars that a rebuild needs again, each as `name: value`.
    variables: tuple[str, ...] = ()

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

    @cached_property
    def late(self) -> frozenset[str]:
        return frozenset(node.id for node in self.nodes.values() if node.late)

    @cached_property
    def staged_views(self) -> frozenset[str]:
        return frozenset(node.id for node in self.nodes.values() if node.staged_view)

    @cached_property
    def views_between(self) -> frozenset[str]:
        """The views without the flag that lie between published models."""
        return frozenset(node for node in self.staged_views if not self.nodes[node].published)

    def followers_of(self, ids: Iterable[str]) -> set[str]:
        """The followers that read these published models, directly or through other followers and views."""
        return self.up_to_published_tables(ids) & self.followers

    def up_to_published_tables(self, ids: Iterable[str]) -> set[str]:
        """These nodes and those below them, short of the next published tables."""
        return self.with_descendants(ids, self._not_published_tables)

    def built_after(self, ids: Iterable[str]) -> set[str]:
        """All that must wait until these models are published."""
        return self.with_descendants(self.followers_of(ids), self.nodes.keys())

    def published_above(self, id: str) -> set[str]:
        """The nearest published tables that a node reads, and the published views on the way to them."""
        return {node for node in self._with_next_version_above(id) if self.nodes[node].published}

    def awaited_by(self, id: str) -> set[str]:
        """The models that the enforcer must publish, and the views that it must make, before a node is built."""
        followers = self.with_ancestors([id]) & self.followers if self.nodes[id].late else [id]
        return {node for follower in followers for node in self._with_next_version_above(follower)}

    def _with_next_version_above(self, id: str) -> set[str]:
        def parents(node: str) -> tuple[str, ...]:
            return self.nodes[node].parents if node == id or node in self._not_published_tables else ()

        return {node for node in reachable([id], parents) - {id} if self.nodes[node].next_version}

    @cached_property
    def _not_published_tables(self) -> frozenset[str]:
        return frozenset(node.id for node in self.nodes.values() if not (node.published and node.gated))

    @cached_property
    def views(self) -> Mapping[str, str]:
        """The views that dbt builds, by `Node.place`."""
        return {node.place: node.id for node in self.nodes.values() if node.materialized in ("view", "materialized_view")}

    @cached_property
    def rebuildable_views(self) -> frozenset[str]:
        """The views that dbt builds, and the next versions. Any other view is a person's own."""
        return frozenset([*self.views, *(node.next_version.label.lower() for node in self.nodes.values() if node.next_version)])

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

    def tested_against(self, name: str) -> dict[str, set[str]]:
        """For each of a product's tests, the other products' models that it reads. Products that read this one are left out."""
        can_go_first = {other for other in self.products_read[name] if name not in reachable([other], self.products_read.__getitem__)}
        found = {
            test: {node for node in read if self.nodes[node].product in can_go_first} for test, read in self._compared_with(name).items()
        }
        return {test: read for test, read in found.items() if read}

    def _compared_with(self, name: str) -> dict[str, set[str]]:
        scope, compared = self.scopes[name], {}
        for test in self.tests_for(scope, scope.own):
            others = set(test.reads) - set(test.subjects) - self.followers
            tables = {node for node in others if node not in self._not_published_tables}
            compared[test.id] = tables | {above for node in others - tables for above in self.published_above(node)}
        return compared

    @cached_property
    def products_read(self) -> Mapping[str, set[str]]:
        """For each product, the others whose published models it reads, or its tests do."""
        read = {name: scope.lineage.union(*self._compared_with(name).values()) for name, scope in self.scopes.items()}
        return {
            name: {str(self.nodes[id].product) for id in ids if self.nodes[id].published} & self.scopes.keys() - {name}
            for name, ids in read.items()
        }

    def exposures_below(self, ids: Iterable[str]) -> list[Exposure]:
        below = self.with_descendants(ids, self.nodes.keys()) if self.exposures else set()
        return [exposure for exposure in self.exposures if not below.isdisjoint(exposure.reads)]

    def unit_tests_on(self, ids: Set[str]) -> list[TestNode]:
        return [test for _, test in sorted(self.unit_tests.items()) if test.subjects[0] in ids]

    def products_touched_by(self, ids: Set[str]) -> list[str]:
        """The products that have one of their own models, or a test on one, among `ids`."""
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
        return [parent for parent in node.parents if not (node.follower and self.nodes[parent].next_version)]


def reachable(starts: Iterable[str], neighbours: Callable[[str], Iterable[str]]) -> set[str]:
    seen = set(starts)
    pending = list(seen)
    while pending:
        fresh = set(neighbours(pending.pop())) - seen
        seen |= fresh
        pending += fresh
    return seen
