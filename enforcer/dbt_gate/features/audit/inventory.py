"""What the audit needs of the project, beyond what a verdict does: every test, and how it is softened."""

import re
from dataclasses import dataclass, replace

from dbt_gate.dbt.configured import ConfiguredTest, configured_tests
from dbt_gate.dbt.project import Project
from dbt_gate.facts import Json
from dbt_gate.facts.graph import TestNode
from dbt_gate.facts.product import Product, Test

#: What the tests of dbt and dbt-utils say of the data. A dbt_gate rule declares its own.
OTHER_TESTS = {
    "freshness": "recency",
    "uniqueness": "unique unique_combination_of_columns",
    "validity": "not_null accepted_values not_accepted_values accepted_range expression_is_true not_empty_string not_null_proportion "
    "mutually_exclusive_ranges",
    "references": "relationships relationships_where",
    "reconciliation": "equality equal_rowcount cardinality_equality",
}
ASSERTS = {check: assertion for assertion, checks in OTHER_TESTS.items() for check in checks.split()}


@dataclass(frozen=True)
class Declared:
    """A test that bears on some product."""

    test: Test
    products: tuple[str, ...]
    asserts: str | None
    #: The other nodes that it reads, such as a reference.
    reads: frozenset[str]
    #: How it is softened: `disabled`, `warn`, `where` or `error_if`, each with its setting.
    mutes: dict[str, str | None]

    @property
    def slot(self) -> str:
        """Its name in the ledger's findings."""
        return self.test.rule.slot if self.test.rule else self.test.id

    @property
    def named(self) -> dict[str, str | None]:
        return {"test": self.test.id, "check": self.test.node.check, "model": self.test.model, "owner": self.test.owner}


def declared_tests(project: Project, products: list[Product]) -> list[Declared]:
    found = []
    for configured in configured_tests(project):
        node = configured.node
        bearing = tuple(product.name for product in products if _bears_on(node, product))
        if not bearing:
            continue
        test = project.test(node) if node.enabled else _with_own_terms(project.test(node), configured.meta)
        asserts = test.rule.asserts if test.rule else ASSERTS.get(node.check) if configured.is_generic else None
        found.append(Declared(test, bearing, asserts, frozenset(node.reads) - set(node.subjects), _mutes_of(test, configured)))
    return sorted(found, key=lambda each: (each.test.model, each.test.node.check, each.test.id))


def _bears_on(test: TestNode, product: Product) -> bool:
    """One that also reads a follower runs after the publish, and holds nothing."""
    lineage = product.scope.lineage
    return not lineage.isdisjoint(test.subjects) and product.graph.followers.intersection(test.reads) <= lineage


def _with_own_terms(test: Test, meta: Json) -> Test:
    """Jinja cannot see a disabled test, so the package has not read its meta."""
    review_by = re.fullmatch(r"\d{4}-\d\d-\d\d", str(meta.get("gate_review_by")))
    return replace(test, owner=str(meta.get("gate_owner") or "") or test.owner, review_by=review_by[0] if review_by else None)


def _mutes_of(test: Test, configured: ConfiguredTest) -> dict[str, str | None]:
    if not test.node.enabled:
        return {"disabled": None}
    if rule := test.rule:
        lowered = rule.outcome == "warn" and rule.default != "warn"
        settings = {"where": rule.where}
    else:
        lowered = configured.warns and not test.on_fail
        settings = {"where": configured.where, "error_if": configured.error_if}
    return ({"warn": None} if lowered else {}) | {kind: text for kind, text in settings.items() if text}
