"""How the project has set up each of its data tests, the disabled ones too."""

from dataclasses import dataclass, replace
from typing import Any

from dbt_gate.dbt.manifest import metadata_of, test_of
from dbt_gate.dbt.project import Project
from dbt_gate.facts import Json
from dbt_gate.facts.graph import TestNode


@dataclass(frozen=True)
class ConfiguredTest:
    node: TestNode
    is_generic: bool
    meta: Json
    warns: bool
    where: str | None
    #: None where any failing row is an error.
    error_if: str | None


def configured_tests(project: Project) -> list[ConfiguredTest]:
    manifest = project.manifest
    disabled = {node.unique_id: node for versions in manifest.disabled.values() for node in versions if node.resource_type == "test"}
    raw = disabled | manifest.nodes
    tests = {name: _disabled_test(project, node) for name, node in disabled.items()} | dict(project.graph.tests)
    return [_configured(test, raw[name]) for name, test in tests.items()]


def _configured(test: TestNode, node: Any) -> ConfiguredTest:
    config = node.config
    return ConfiguredTest(
        node=test,
        is_generic=metadata_of(node) is not None,
        meta=dict(config.meta or {}),
        warns=config.severity.lower() == "warn",
        where=config.where,
        error_if=None if config.error_if.replace(" ", "") in ("!=0", ">0") else config.error_if,
    )


def _disabled_test(project: Project, node: Any) -> TestNode:
    """The graph has only dbt_gate's. dbt leaves a disabled test's `ref()` unresolved, so a singular one is placed by name."""
    nodes = project.graph.nodes
    sources = {(source.source_name, source.name): name for name, source in project.manifest.sources.items()}
    test = test_of(node, dict(nodes), sources)
    if test.subjects or metadata_of(node):
        return test
    labels = {ref.name for ref in node.refs} | {".".join(source) for source in node.sources}
    return replace(test, subjects=tuple(each.id for each in nodes.values() if each.label in labels))
