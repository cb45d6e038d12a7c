"""A product as the project describes it now: its models and tests, with the package's reading of their config."""

from collections.abc import Mapping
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
    #: As far as the project tells. A build knows better, where a macro hides a call of is_incremental().
    mode: str
    column: str | None
    #: None where it is left out.
    allow_empty: bool | None
    max_shrink: Decimal
    fittings: Fittings = field(default_factory=Fittings)
    #: See `BuiltFor.declared`.
    declared: str = ""
    #: dbt's `on_schema_change: fail`, under which a new column has to be allowed too.
    fixed_columns: bool = False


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
    #: For a gated model, the table that its build fills with the accepted rows.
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
    def selection(self) -> list[str]:
        """dbt selectors that build and test all of it, the other models that its tests read, and its followers."""
        graph, nodes = self.graph, self.graph.nodes
        wanted = self.scope.own | {node for test in self.tests for node in test.node.reads if nodes[node].materialized != "source"}
        upstream = graph.with_ancestors(parent for node in wanted for parent in nodes[node].parents)
        followers = graph.followers_of(model.id for model, _ in self.published)
        first_followers = [node for node in followers if followers.isdisjoint(nodes[node].parents)]
        above = sorted(f"+{nodes[node].selector}" for node in wanted - upstream)
        return above + sorted(f"{nodes[node].selector}+" for node in first_followers)

    def rebuild_command(self, window: Window | None) -> str:
        words = f"build --select {' '.join(self.selection)}"
        if window and len(window.days) == 1:
            words += f" --day {window.start}"
        elif window:
            words += f" --vars '{{gate_start: {window.start}, gate_end: {window.end}}}'"
        return self.graph.command(words)
