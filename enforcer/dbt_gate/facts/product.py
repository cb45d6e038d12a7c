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


@dataclass(frozen=True)
class Fittings:
    """The model's grants, indexes and docs, which belong on the table that readers use."""

    #: The roles that get each privilege.
    grants: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    indexes: tuple[Index, ...] = ()
    #: Only descriptions that the model asks to persist. Columns are by their names in lower case.
    description: str | None = None
    column_descriptions: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Publish:
    table: Table
    mode: str
    column: str | None
    #: None where it is left out.
    allow_empty: bool | None
    max_shrink: Decimal
    fittings: Fittings = field(default_factory=Fittings)
    #: See `BuiltFor.declared`.
    declared: str = ""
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
        """Its own models, the published ones first."""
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

    @cached_property
    def needed(self) -> set[str]:
        """Its own nodes, the other models that its tests read, and all their ancestors."""
        tested = {node for test in self.tests for node in test.node.reads if self.graph.nodes[node].materialized != "source"}
        return self.graph.with_ancestors(self.scope.own | tested)

    @cached_property
    def selection(self) -> list[str]:
        """dbt selectors that build and test all that it needs, and its followers."""
        graph, nodes = self.graph, self.graph.nodes
        followers = graph.followers_of(model.id for model, _ in (*self.published, *self.views))
        first_followers = [node for node in followers if followers.isdisjoint(nodes[node].parents)]
        return self._selection_of_needed + sorted(f"{nodes[node].selector}+" for node in first_followers)

    @cached_property
    def _selection_of_needed(self) -> list[str]:
        nodes = self.graph.nodes
        upstream = {parent for node in self.needed for parent in nodes[node].parents}
        return sorted(f"+{nodes[node].selector}" for node in self.needed - upstream)

    def rebuild_command(self, window: Window | None, options: Sequence[str] = ()) -> str:
        """A full refresh leaves the followers out: those that were asked for one are still owed it."""
        words = ["build", "--select", *(self._selection_of_needed if "--full-refresh" in options else self.selection), *options]
        variables = list(self.graph.variables)
        if window and len(window.days) == 1:
            words += ["--day", str(window.start)]
        elif window:
            variables = [f"gate_start: {window.start}", f"gate_end: {window.end}", *variables]
        words += ["--vars", f"{{{', '.join(variables)}}}"] if variables else []
        return self.graph.command(shlex.join(words))
