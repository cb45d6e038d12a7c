"""What the audit needs of the project, beyond what a verdict does: every test's config, and what each model reads."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

from dbt_gate.dbt.manifest import test_of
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
#: The helpers whose `ref()` gives none of the candidate's rows.
HARMLESS_REF = re.compile(r"dbt_gate\s*\.\s*(?:published|pin)\s*\(\s*ref\s*\(([^)]*)\)")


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
    manifest, graph = project.manifest, project.graph
    disabled = {node.unique_id: node for versions in manifest.disabled.values() for node in versions if node.resource_type == "test"}
    nodes = disabled | manifest.nodes
    tests = {name: disabled_test(project, node) for name, node in disabled.items()} | dict(graph.tests)

    found = []
    for name, test_node in tests.items():
        if bearing := tuple(product.name for product in products if not product.scope.lineage.isdisjoint(test_node.subjects)):
            test, node = project.test(test_node), nodes[name]
            test = test if test_node.enabled else with_own_terms(test, node.config.meta or {})
            generic = getattr(node, "test_metadata", None)
            asserts = test.rule.asserts if test.rule else ASSERTS.get(generic.name) if generic else None
            found.append(Declared(test, bearing, asserts, frozenset(node.depends_on.nodes) - set(test_node.subjects), mutes_of(test, node)))
    return sorted(found, key=lambda each: (each.test.model, each.test.node.check, each.test.id))


def disabled_test(project: Project, node: Any) -> TestNode:
    """The graph has only dbt_gate's. dbt leaves a disabled test's `ref()` unresolved, so a singular one is placed by name."""
    manifest, nodes = project.manifest, project.graph.nodes
    test = test_of(node, dict(nodes), {(source.source_name, source.name): name for name, source in manifest.sources.items()})
    if test.subjects or getattr(node, "test_metadata", None):
        return test
    labels = {ref.name for ref in node.refs} | {".".join(source) for source in node.sources}
    return replace(test, subjects=tuple(each.id for each in nodes.values() if each.label in labels))


def with_own_terms(test: Test, meta: Json) -> Test:
    """Jinja cannot see a disabled test, so the package has not read its meta."""
    review_by = re.fullmatch(r"\d{4}-\d\d-\d\d", str(meta.get("gate_review_by")))
    return replace(test, owner=str(meta.get("gate_owner") or "") or test.owner, review_by=review_by[0] if review_by else None)


def mutes_of(test: Test, node: Any) -> dict[str, str | None]:
    config, rule = node.config, test.rule
    if not test.node.enabled:
        return {"disabled": None}
    if rule:
        lowered, where, error_if = rule.outcome == "warn" and rule.default != "warn", rule.where, None
    else:
        lowered = config.severity.lower() == "warn" and not test.on_fail
        where, error_if = config.where, None if config.error_if.replace(" ", "") in ("!=0", ">0") else config.error_if
    return ({"warn": None} if lowered else {}) | {kind: text for kind, text in (("where", where), ("error_if", error_if)) if text}


def candidate_free_reads(project: Project) -> set[tuple[str, str]]:
    """Each model and gated parent that it reads only through `dbt_gate.published` or `dbt_gate.pin`."""
    pairs = set()
    for name, node in project.manifest.nodes.items():
        if name in project.graph.nodes and (calls := HARMLESS_REF.findall(node.raw_code)):
            harmless = Counter(word for call in calls for word in re.findall(r"""['"]([^'"]+)['"]""", call))
            refs = Counter(ref.name for ref in node.refs)
            for parent in project.graph.nodes[name].parents:
                if project.graph.nodes[parent].gated and refs[called := project.manifest.nodes[parent].name] <= harmless[called]:
                    pairs.add((name, parent))
    return pairs


def waivers_of(project: Project, model_id: str) -> object:
    """`gate_waive`, as it was written."""
    node = project.manifest.nodes[model_id]
    return (node.meta | (node.config.meta or {})).get("gate_waive") or {}
