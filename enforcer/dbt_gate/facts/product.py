"""A product as the project describes it now: its models and tests, with the package's reading of their config."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property

from dbt_gate.facts import Json
from dbt_gate.facts.graph import Graph, Node, Scope, TestNode, reachable
from dbt_gate.facts.tables import Index, Table
from dbt_gate.facts.window import Window

#: In days.
LONGEST_BACKFILL = 3660


@dataclass(frozen=True)
class TableConfig:
    """The model's grants, indexes, docs and storage, which belong on the table that readers use."""

    #: The roles that get each privilege.
    grants: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    indexes: tuple[Index, ...] = ()
    #: Only descriptions that the model asks to persist. Columns are by their names in lower case.
    description: str | None = None
    column_descriptions: Mapping[str, str] = field(default_factory=dict)
    #: Snowflake's, under dbt's names. The texts are SQL, as they are for dbt.
    transient: bool = True
    cluster_by: str | None = None
    automatic_clustering: bool = False
    row_access_policy: str | None = None
    table_tag: str | None = None
    snowflake_warehouse: str | None = None


@dataclass(frozen=True)
class Publish:
    table: Table
    mode: str
    column: str | None
    #: None where it is left out.
    allow_empty: bool | None
    max_shrink: Decimal
    table_config: TableConfig = field(default_factory=TableConfig)
    #: See `BuiltFor.declared`.
    declared: str = ""
    #: The columns that one of the model's own tests holds to be unique, as they were written.
    tested_key: tuple[str, ...] = ()
    #: Where dbt's strategy does not run, `fail` means that a new column has to be allowed too.
    on_schema_change: str = "ignore"


@dataclass(frozen=True)
class Rule:
    """What the package made of a test that it states: one of its own, or a promoted one."""

    fingerprint: str
    #: Names the test across changes to its limits.
    slot: str
    outcome: str
    default: str
    promoted: bool
    args: Json
    where: str | None
    #: The arguments that loosen it as they grow.
    limits: tuple[str, ...]
    #: What it says of the data, such as "freshness".
    asserts: str | None


@dataclass(frozen=True)
class Test:
    node: TestNode
    model: str
    owner: str | None
    runbook: str | None
    on_fail: str | None
    review_by: str | None
    rule: Rule | None = None
    #: Where a dbt_gate test stores its evidence row.
    table: Table | None = None
    mistakes: tuple[str, ...] = ()

    @property
    def id(self) -> str:
        return self.node.id


@dataclass(frozen=True)
class Model:
    node: Node
    owner: str | None
    runbook: str | None
    publish: Publish | None
    mistakes: tuple[str, ...]
    rules: Mapping[str, Test] = field(default_factory=dict)
    #: For a gated model, the table that its build fills with the accepted rows. For a view, its next version.
    candidate: Table | None = None
    #: The published parents with a history of their own that it reads through a bare ref().
    histories_read: tuple[str, ...] = ()

    @property
    def id(self) -> str:
        return self.node.id

    @property
    def label(self) -> str:
        return self.node.label

    @property
    def fingerprints(self) -> dict[str, str]:
        return {test.id: test.rule.fingerprint for test in self.rules.values() if test.rule}


@dataclass(frozen=True)
class Product:
    scope: Scope
    graph: Graph
    #: The required nodes by id, parents first.
    models: Mapping[str, Model]
    #: The tests on them, and disabled dbt_gate tests.
    tests: tuple[Test, ...]
    #: Unit tests, and the tests on its other ancestors. They count only when they fail.
    watched: tuple[Test, ...]
    #: The incremental followers that read its published tables directly.
    incremental_followers: tuple[Model, ...] = ()
    #: The other products that its rebuild is to publish too.
    rebuilt_with: frozenset[str] = frozenset()

    @property
    def name(self) -> str:
        return self.scope.name

    @cached_property
    def gated(self) -> list[Model]:
        return [model for model in self.models.values() if model.node.gated]

    @cached_property
    def published(self) -> list[tuple[Model, Publish]]:
        return [(model, model.publish) for model in self.gated if model.publish and model.id in self.scope.own]

    @cached_property
    def views(self) -> list[tuple[Model, Publish]]:
        """Its published views, parents first."""
        own = [model for model in self.models.values() if model.id in self.scope.own and model.node.staged_view]
        return [(model, model.publish) for model in own if model.publish]

    @cached_property
    def stamped(self) -> list[Model]:
        return [*self.gated, *(model for model, _ in self.views)]

    @property
    def publishes(self) -> bool:
        return bool(self.published or self.views)

    @property
    def has_post_hooks(self) -> bool:
        return any(model.node.has_post_hooks for model, _ in (*self.published, *self.views))

    @cached_property
    def own(self) -> list[Model]:
        """The product's own models, the published ones first."""
        return sorted((self.models[node] for node in self.scope.own), key=lambda model: (not model.publish, model.label))

    @property
    def owner(self) -> str | None:
        return next((model.owner for model in self.own if model.owner), None)

    @property
    def runbook(self) -> str | None:
        return next((model.runbook for model in self.own if model.runbook), None)

    @property
    def declares_window(self) -> bool:
        """As far as the project tells. A build also knows of an `in_window` that is inside a user's macro."""
        by_window = any(publish.mode == "window" for _, publish in self.published)
        return by_window or any(self.graph.nodes[node].calls_in_window for node in self.scope.lineage)

    def readers_of(self, node: str, through_tables: bool) -> set[str]:
        """The nearest nodes below `node` that keep what they read from it: gated models, or any kind of table."""
        nodes, lineage = self.graph.nodes, self.scope.lineage

        def keeps(child: str) -> bool:
            return nodes[child].gated if through_tables else not nodes[child].live

        def below(parent: str) -> list[str]:
            stops = parent != node and keeps(parent)
            return [] if stops else [child for child in self.graph.children.get(parent, ()) if child in lineage]

        return {child for child in reachable([node], below) - {node} if keeps(child)}

    def reads_as_published(self, child: str, parent: str) -> bool:
        """Whether a node can be built from what readers have of another product's model, whichever night that is from."""
        nodes, model = self.graph.nodes, self.models.get(parent)
        if not nodes[parent].published or nodes[parent].product in (self.name, nodes[child].product) or nodes[child].calls_batch:
            return False
        is_replaced = model is not None and model.publish is not None and model.publish.mode == "replace"
        return not (is_replaced and nodes[parent].calls_in_window)

    @cached_property
    def needed(self) -> set[str]:
        """What its rebuild builds. That ends at other products' published models, and has any product wholly or not at all."""
        graph, nodes = self.graph, self.graph.nodes

        def needs(node: str) -> set[str]:
            own = graph.scopes[nodes[node].product or self.name].own if nodes[node].product in graph.scopes else frozenset()
            return {parent for parent in nodes[node].parents if not self.reads_as_published(node, parent)} | (own if node in own else set())

        tested = {node for test in self.tests if not self.scope.own.isdisjoint(test.node.subjects) for node in test.node.reads}
        tested = {node for node in tested if nodes[node].materialized != "source" and not nodes[node].published}
        return reachable(self.scope.own.union(tested, *(graph.scopes[name].own for name in self.rebuilt_with)), needs)

    @cached_property
    def selection(self) -> list[str]:
        """dbt selectors that build and test all that it needs, and the followers of that."""
        graph, nodes = self.graph, self.graph.nodes
        followers = graph.followers_of(node for node in self.needed if nodes[node].published)
        first_followers = [node for node in followers if followers.isdisjoint(nodes[node].parents)]
        return self._selection_of_needed + sorted(f"{nodes[node].selector}+" for node in first_followers)

    @cached_property
    def _selection_of_needed(self) -> list[str]:
        """A node has a `+` where all of its ancestors are needed."""
        graph, nodes = self.graph, self.graph.nodes
        cut = graph.with_descendants(graph.with_ancestors(self.needed) - self.needed, graph.nodes.keys()) & self.needed
        whole = self.needed - cut
        tops = whole - {parent for node in whole for parent in nodes[node].parents}
        return sorted([*(f"+{nodes[node].selector}" for node in tops), *(nodes[node].selector for node in cut)])

    def rebuild_command(self, window: Window | None, options: Sequence[str] = ()) -> str:
        """A full refresh leaves the followers out: those that were asked for one still get it after the publish."""
        words = ["build", "--select", *(self._selection_of_needed if "--full-refresh" in options else self.selection), *options]
        if window and len(window.days) == 1:
            return self.command([*words, "--day", str(window.start)])
        return self.command(words, [f"gate_start: {window.start}", f"gate_end: {window.end}"] if window else [])

    def backfill_command(self, span: Window) -> str:
        """For as many of its last days as one backfill takes."""
        days = span.days[-LONGEST_BACKFILL:]
        return self.command(["backfill", self.name, "--from", str(days[0]), "--to", str(days[-1])])

    def command(self, words: Sequence[str], variables: Sequence[str] = ()) -> str:
        """With the run's vars."""
        listed = ", ".join([*variables, *self.graph.variables])
        return self.graph.command(shlex.join([*words, "--vars", f"{{{listed}}}"] if listed else words))
