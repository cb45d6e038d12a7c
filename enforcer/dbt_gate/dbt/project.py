"""The project as it is now, parsed by dbt and described by the package."""

from dataclasses import replace
from datetime import datetime, timedelta
from decimal import Decimal
from functools import cached_property
from typing import Any

from dbt_gate.dbt import outside, private, variables
from dbt_gate.dbt.artifacts import is_of_dbt_2, manifest_if_of_dbt_2
from dbt_gate.dbt.connection import Connection
from dbt_gate.dbt.dialect import Dialect, table_of
from dbt_gate.dbt.invoke import scrubbed
from dbt_gate.dbt.location import Location
from dbt_gate.dbt.manifest import graph_of, table_config_of
from dbt_gate.dbt.parsing import parse
from dbt_gate.dbt.renaming import rename_tests
from dbt_gate.errors import GateError, unknown
from dbt_gate.facts import Json
from dbt_gate.facts.graph import Node, TestNode
from dbt_gate.facts.product import Model, Product, Publish, Rule, Test
from dbt_gate.facts.stored import decoded
from dbt_gate.facts.tables import Table
from dbt_gate.facts.window import Clock

TERMS = ("owner", "runbook", "on_fail", "review_by")


class Project:
    def __init__(self, location: Location, run_started_at: datetime | None = None, build_options: Json | None = None) -> None:
        """`build_options` are those of a build that is about to start."""
        self.location = location
        self.manifest = parse(location, build_options)
        theirs = _manifest_of_builder(location, about_to_run=build_options is not None)
        #: Whether the project is built by dbt 2, whose names its tests then have.
        self.on_dbt_2 = bool(theirs and is_of_dbt_2(theirs))
        if theirs and self.on_dbt_2:
            rename_tests(self.manifest, theirs)
        self._models: dict[str, Model] = {}
        self._run_started_at = run_started_at
        self.after_dbt()
        graph = graph_of(self.manifest, self.adapter.config.project_name, self.target, self.dialect.call("describe_graph"))
        self.graph = replace(graph, dbt=location.dbt, variables=variables.to_repeat(location.vars, scrubbed))

    def after_dbt(self, judged_run_started_at: datetime | None = None) -> None:
        """Each dbt command replaces the adapter. Call this after one, to go on without parsing again."""
        self._run_started_at = judged_run_started_at or self._run_started_at
        # dbt 1.12 would make a node's dict again each time that it is read.
        self.manifest.flat_graph["nodes"] = dict(self.manifest.flat_graph["nodes"])
        # What the package's macros have noted is of that command alone.
        self.manifest.flat_graph.pop("dbt_gate", None)
        self.adapter: Any = private.adapter_of(self.manifest)
        self.connection = Connection(self.adapter)
        if self.location.dbt:
            self.connection.share_new_file()
        self.dialect = Dialect(self.manifest, self.adapter.config, self._run_started_at, self.location.dbt)
        vars(self).pop("clock", None)

    def parsed_again(self) -> Any:
        """A manifest for one more build, since dbt changes the one that it builds from. An outside dbt makes its own."""
        return None if self.location.dbt else parse(self.location)

    @property
    def target(self) -> str:
        return str(self.adapter.config.target_name)

    @cached_property
    def clock(self) -> Clock:
        names_window = self.dialect.var("gate_start") is not None
        return decoded(Clock, self.dialect.call("clock") | {"names_window": names_window}, "The clock")

    @cached_property
    def setup_mistakes(self) -> list[str]:
        """What keeps every model from being published, such as a missing macro file."""
        own = [macro for macro in self.manifest.macros.values() if macro.package_name == self.graph.project_name]
        makes_calls = all(any(call in macro.macro_sql for macro in own) for call in ("dbt_gate.route", "dbt_gate.is_incremental"))
        for kind in ("table", "incremental", "view"):
            chosen = self.manifest.find_materialization_macro_by_name(self.graph.project_name, kind, self.adapter.type())
            makes_calls &= "dbt_gate.materialize" in chosen.macro_sql
        return list(self.dialect.call("setup_mistakes", makes_calls))

    @cached_property
    def queue_limit(self) -> timedelta:
        """How long a row may stay open in a queue."""
        return timedelta(days=self._whole_number("gate_queue_days", "days", default=30, most=99_999))

    @cached_property
    def steps_kept(self) -> int:
        """How many of a product's publishes that changed something can be rolled back."""
        return self._whole_number("gate_keep", "publishes", default=7, most=1000)

    def _whole_number(self, var: str, unit: str, default: int, most: int) -> int:
        given = self.dialect.var(var)
        if given is not None and not (str(given).isdecimal() and 0 < int(given) <= most):
            raise GateError(f"The var `{var}` must be a whole number of {unit}, from 1 to {most}; got `{given}`.")
        return int(given or default)

    def flat_node(self, node: str) -> Json:
        """A node with its config, columns and description, as Jinja's `graph` has it."""
        flat = self.manifest.flat_graph
        return dict(flat["nodes"].get(node) or flat["sources"].get(node) or flat["functions"][node])

    def own_table(self, node_id: str) -> Table:
        """The table that dbt writes for a node: a model's own, or a test's evidence."""
        node = self.manifest.nodes[node_id]
        return self.dialect.table(node.database, node.schema, node.alias)

    def product(self, name: str) -> Product:
        scope = self.graph.scopes.get(name)
        if scope is None:
            raise unknown("product", name, self.graph.scopes)
        graph = self.graph
        required = graph.tests_for(scope, scope.required)
        others = [test for test in graph.tests_for(scope, scope.lineage - scope.required) if test.enabled and test not in required]
        readers = {child for node in scope.own if graph.nodes[node].published for child in graph.children.get(node, ())}
        return Product(
            scope=scope,
            graph=graph,
            models={node: self.model(node) for node in graph.in_build_order(scope.required)},
            tests=tuple(map(self.test, required)),
            watched=tuple(map(self.test, [*others, *graph.unit_tests_on(scope.lineage)])),
            incremental_followers=tuple(self.model(node) for node in sorted(readers & graph.followers) if graph.nodes[node].incremental),
        )

    def products_requiring(self, model: Model) -> list[Product]:
        return [self.product(name) for name in self.graph.products_requiring(model.id)]

    def find(self, name: str) -> Model:
        """A model or source by the name that a user would type."""
        nodes = self.graph.nodes.values()
        found = [node for node in nodes if name.lower() in (node.id.lower(), node.label.lower(), node.selector.lower())]
        if not found:
            raise unknown("model", name, (node.label for node in nodes if node.gated))
        if len(found) > 1:
            raise GateError(f"`{name}` is ambiguous. Give one of: {', '.join(node.id for node in found)}.")
        return self.model(found[0].id)

    def model(self, node_id: str) -> Model:
        if node_id not in self._models:
            node = self.graph.nodes[node_id]
            try:
                self._models[node_id] = self._describe(node)
            except GateError as error:
                self._models[node_id] = Model(node, None, None, None, (f"{node.label}: {error}",))
        return self._models[node_id]

    def test(self, test: TestNode) -> Test:
        model = self.model(test.subjects[0])
        if test.id in model.rules:
            return model.rules[test.id]
        plain = Test(test, model.label, model.owner, model.runbook, None, None)
        if not test.enabled or test.unit or not (test.ours or self.has_gate_config(test.id)):
            return plain
        terms = self.dialect.call("describe_other_test", test.id, model.id)
        return replace(plain, **{name: terms[name] for name in TERMS}, mistakes=tuple(terms["mistakes"]))

    def has_gate_config(self, node_id: str) -> bool:
        config = self.flat_node(node_id)["config"]
        return any(str(key).lower().startswith("gate") for key in (*config, *(config.get("meta") or ())))

    def _describe(self, node: Node) -> Model:
        described = self.dialect.call("describe", node.id, package=self.flat_node(node.id)["package_name"])
        return Model(
            node=node,
            owner=described["owner"],
            runbook=described["runbook"],
            publish=self._publish(node, described) if described["plan"] else None,
            mistakes=tuple(described["mistakes"]),
            rules={test["id"]: self._rule(test, node) for test in described["tests"]},
            candidate=table_of(described["candidate"]) if described["candidate"] else None,
            histories_read=tuple(described["histories_read"]),
        )

    def _publish(self, node: Node, described: Json) -> Publish:
        settings, plan, flat = described["publish"], described["plan"], self.flat_node(node.id)
        return Publish(
            table=self.own_table(node.id),
            mode=plan["mode"],
            column=plan["column"],
            allow_empty=settings["allow_empty"],
            max_shrink=Decimal(settings["max_shrink"]),
            table_config=table_config_of(flat),
            declared=plan["declared"],
            tested_key=tuple(map(str, described["tested_key"])),
            on_schema_change=flat["config"].get("on_schema_change") or "ignore",
        )

    def _rule(self, test: Json, node: Node) -> Test:
        declaration = test["declaration"]
        rule = Rule(
            **{name: test[name] for name in ("fingerprint", "slot", "outcome", "promoted", "args", "where")},
            default=declaration["default"],
            limits=tuple(declaration.get("limits", ())),
            asserts=declaration.get("asserts"),
        )
        return Test(
            self.graph.tests[test["id"]],
            node.label,
            **{name: test[name] for name in TERMS},
            rule=rule,
            table=None if rule.promoted else self.own_table(test["id"]),
            mistakes=tuple(test["mistakes"]),
        )


def _manifest_of_builder(location: Location, about_to_run: bool) -> Json | None:
    """The manifest of the dbt that is about to build, or else of the one that last ran. None where that is this one."""
    last = location.artifacts / "manifest.json"
    if about_to_run or not last.is_file():
        return outside.manifest_of(location) if location.dbt else None
    return manifest_if_of_dbt_2(last)
