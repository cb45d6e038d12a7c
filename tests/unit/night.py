"""A product and its evidence, with no dbt and no database.

A `Night` starts as one that publishes: the source `raw`, and the gated model `orders` of the product `sales`, built an hour ago.
A case is the steps that make it differ, such as `stamp("orders", trial=True)`. Times are in minutes from now, so `at(-60)` is an hour ago.
"""

from dataclasses import dataclass, field, replace
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal

import pytest

from dbt_gate.decide import decide
from dbt_gate.facts import graph, product
from dbt_gate.facts.evidence import Evidence, EvidenceRow, Result
from dbt_gate.facts.publication import Publication
from dbt_gate.facts.stamp import BuiltFor, BuiltTest, Counts, Judgement, Repairs, Stamp, Traits
from dbt_gate.facts.tables import Table
from dbt_gate.facts.verdict import Policy
from dbt_gate.facts.window import DAY, Window

NOW = datetime(2026, 3, 4, 6, tzinfo=timezone.utc)
SUNDAY, MONDAY, TUESDAY = (Window(date(2026, 3, day), date(2026, 3, day) + DAY) for day in (1, 2, 3))
#: The default --max-age.
MAX_AGE = 12 * 60
TONIGHT = "tonight"


def at(minutes):
    return NOW + timedelta(minutes=minutes)


def during(start, end):
    return {"started_at": at(start), "finished_at": at(end)}


def cases(table):
    """Run a test for each entry of {name: (steps, expected)}."""
    return pytest.mark.parametrize(("steps", "expected"), table.values(), ids=table)


@dataclass
class Night:
    """Each mapping is by a node's or a test's name, which is also its id."""

    models: dict = field(default_factory=dict)
    tests: dict = field(default_factory=dict)
    results: dict = field(default_factory=dict)
    stamps: dict = field(default_factory=dict)
    rows: dict = field(default_factory=dict)
    candidate_rows: dict = field(default_factory=dict)
    publications: dict = field(default_factory=dict)
    #: Other fields of the Evidence, and of the Policy.
    known: dict = field(default_factory=dict)
    asked: dict = field(default_factory=dict)
    as_if_published: frozenset = frozenset()

    def product(self, name="sales"):
        nodes = {each.id: each.node for each in self.models.values()}
        tests = {each.id: each.node for each in self.tests.values() if not each.node.unit}
        whole = graph.Graph("shop", nodes, tests, target="prod")
        scope = whole.scopes[name]
        required = [self.tests[each.id] for each in whole.tests_on(scope.required)]
        watched = [self.tests[each.id] for each in whole.tests_on(scope.lineage) if self.tests[each.id] not in required]
        watched += [each for each in self.tests.values() if each.node.unit]
        followers = [each for each in self.models.values() if each.node.follower and each.node.incremental]
        models = {node: self.models[node] for node in whole.in_build_order(scope.required)}
        return product.Product(scope, whole, models, tuple(required), tuple(watched), tuple(followers))

    @property
    def evidence(self):
        usual = Evidence(
            invocation_id=TONIGHT,
            window=TUESDAY,
            now=NOW,
            results=self.results,
            given=frozenset(self.results),
            stamps=self.stamps,
            rows=self.rows,
            candidate_rows=self.candidate_rows,
            publications=self.publications,
            last_published_at=None,
            ran=frozenset(name for name, each in self.results.items() if each.invocation_id == TONIGHT),
        )
        return replace(usual, **self.known)

    @property
    def policy(self):
        return Policy(**self.asked)

    @property
    def verdict(self):
        return decide(self.product(), self.evidence, self.policy, NOW, self.as_if_published)


def night(*steps):
    built = Night()
    for step in (model("raw", "source", product=None), model("orders", "gated", "raw"), publishes("orders"), *steps):
        step(built)
    return built


def objections(*steps):
    return list(night(*steps).verdict.objections)


# Steps that add something, with the evidence of a pass


def model(name, materialized, *parents, product="sales", built=(-61, -60), **node_fields):
    """A node, in place of any of that name."""

    def step(night):
        night.models[name] = _model(name, materialized, parents, product, node_fields)
        for evidence in (night.results, night.stamps, night.candidate_rows):
            evidence.pop(name, None)
        if materialized not in ("source", "ephemeral"):
            night.results[name] = Result(name, TONIGHT, "success", **during(*built))
        if materialized == "gated":
            night.stamps[name] = _stamp(
                name, built, {parent: night.stamps[parent].build_id for parent in parents if parent in night.stamps}
            )
            night.candidate_rows[name] = 10

    return step


def reads(name, *parents):
    """Give a node other parents."""
    return lambda night: _change(night.models, name, node=replace(night.models[name].node, parents=parents))


def publishes(name, mode="replace", column=None, allow_empty=None, max_shrink="0.5", **fields):
    def step(night):
        table = Table(None, "analytics", name, f"analytics.{name}")
        publish = product.Publish(table, mode, column, allow_empty, Decimal(max_shrink), declared=mode, **fields)
        _change(night.models, name, publish=publish, node=replace(night.models[name].node, next_version=_gate_table(f"{name}__next")))
        _change(night.stamps, name, publish=BuiltFor(mode, column, declared=mode, whole=mode == "replace"))

    return step


def dbt_test(name, *subjects, ran=(-59, -58), enabled=True, unit=False, **fields):
    """One whose result is dbt's alone."""

    def step(night):
        node = graph.TestNode(name, name, subjects, False, enabled, "definition", subjects, f"compiled/{name}.sql", unit=unit)
        night.tests[name] = replace(product.Test(node, subjects[0], "tester", "test.md", None, None), **fields)
        night.results[name] = Result(name, TONIGHT, "pass", **during(*ran), definition="definition")

    return step


def gate_test(name, subject, ran=(-59, -58), outcome="fail", promoted=False, in_build=None, **fields):
    """One of dbt_gate's own, or a promoted one. `in_build` is what the build found."""

    def step(night):
        rule = product.Rule("fingerprint", f"slot of {name}", outcome, "fail", promoted, {}, None, (), None)
        dbt_test(name, subject, ran=ran, rule=rule, **fields)(night)
        _change(night.tests, name, node=replace(night.tests[name].node, ours=not promoted))
        _change(night.models, subject, rules={**night.models[subject].rules, name: night.tests[name]})
        built = night.stamps.get(subject)
        if built:
            _change(night.stamps, subject, tests={**built.tests, name: BuiltTest(rule.fingerprint, in_build)})
        if not promoted:
            night.rows[name] = EvidenceRow(TONIGHT, built and built.build_id, rule.fingerprint, Judgement("pass", 0, "All pass."))

    return step


def published(name, **fields):
    """The ledger's entry for a table: by default its version 2, from an earlier build."""
    usual = Publication(2, name, f"analytics.{name}", "publish", version=2, previous_version=1, build_id="earlier")
    return lambda night: night.publications.update({name: replace(usual, **fields)})


# Steps that change something


def config(name, **changes):
    return lambda night: _change(night.models, name, **changes)


def result(name, **changes):
    return lambda night: _change(night.results, name, **changes)


def stamp(name, **changes):
    return lambda night: _change(night.stamps, name, **changes)


def plan(name, **changes):
    """How a build means to join its published table."""
    return lambda night: _change(night.stamps, name, publish=replace(night.stamps[name].publish, **changes))


def row(name, **changes):
    return lambda night: _change(night.rows, name, **changes)


def counted(name, rows):
    return lambda night: night.candidate_rows.update({name: rows})


def without(mapping, name):
    """As in `without("stamps", "orders")`."""
    return lambda night: getattr(night, mapping).pop(name)


def known(**fields):
    return lambda night: night.known.update(fields)


def asked(**fields):
    return lambda night: night.asked.update(fields)


def dry_run_published(*builds):
    return lambda night: setattr(night, "as_if_published", frozenset(builds))


def _change(mapping, name, **changes):
    mapping[name] = replace(mapping[name], **changes)


def _model(name, materialized, parents, product_name, node_fields):
    node = graph.Node(name, name, name, materialized, parents, f"analytics.{name}", product_name, **node_fields)
    return product.Model(node, "owner", "runbook.md", None, (), candidate=_gate_table(f"{name}__batch"))


def _gate_table(name):
    return Table(None, "gate", name, f"gate.{name}")


def _stamp(name, built, parents):
    return Stamp(
        build_id=f"{name} build",
        invocation_id=TONIGHT,
        candidate=f"gate.{name}__batch",
        **during(*built),
        now=NOW,
        window=TUESDAY,
        trial=False,
        backfill=False,
        publish=None,
        marks=(),
        parents=parents,
        history_parents=(),
        counts=Counts(input=10, accepted=10, quarantined=0, duplicate=0),
        reasons={},
        repairs=Repairs(),
        traits=Traits(),
        tests={},
    )
