"""Turn dbt's manifest into the enforcer's graph."""

import re
from typing import Any

from dbt_gate.dbt.artifacts import MEANING_OF_A_TEST, definition_of
from dbt_gate.facts import Json
from dbt_gate.facts.graph import Graph, Node, TestNode
from dbt_gate.facts.product import Fittings
from dbt_gate.facts.tables import Index

TABLE_KINDS = ("model", "seed", "snapshot")


def graph_of(manifest: Any, project_name: str) -> Graph:
    tables = {name: node for name, node in manifest.nodes.items() if node.resource_type in TABLE_KINDS} | manifest.sources
    nodes = {name: node_of(node, tables) for name, node in tables.items()}
    enabled = [node for node in manifest.nodes.values() if node.resource_type == "test"]
    disabled = [node for versions in manifest.disabled.values() for node in versions if is_ours(node)]
    sources = {(node.source_name, node.name): name for name, node in manifest.sources.items()}
    tests = [test_of(node, nodes, sources) for node in disabled + enabled]
    return Graph(project_name, nodes, {test.id: test for test in tests if test.subjects})


def node_of(node: Any, tables: dict[str, Any]) -> Node:
    meta = node.meta | (node.config.get("meta") or {})
    product = meta.get("gate_product")
    product = product if isinstance(product, str) and product.strip() else None
    keys = {key for key in meta if re.match(r"(?i)gate[_-]", str(key))} - {"gate_owner", "gate_runbook"}
    orphaned = bool(keys) and product is None
    if node.resource_type == "source":
        label = f"{node.source_name}.{node.name}"
        return Node(node.unique_id, label, f"source:{label}", "source", (), node.relation_name, product, orphaned)
    version = getattr(node, "version", None)
    return Node(
        id=node.unique_id,
        label=node.name if version is None else f"{node.name}_v{str(version).replace('.', '_')}",
        selector=node.name if version is None else f"{node.name}.v{version}",
        materialized=node.config.materialized,
        parents=tuple(parent for parent in node.depends_on_nodes if parent in tables),
        relation=node.relation_name,
        product=product,
        orphaned=orphaned,
        calls_in_window="macro.dbt_gate.in_window" in node.depends_on.macros,
    )


def is_ours(node: Any) -> bool:
    return getattr(getattr(node, "test_metadata", None), "namespace", None) == "dbt_gate"


def test_of(node: Any, nodes: dict[str, Node], sources: dict[tuple[str, str], str]) -> TestNode:
    metadata = getattr(node, "test_metadata", None)
    if metadata is None:
        subjects = node.depends_on.nodes
    elif source := re.search(r"source\('(.*)', '(.*)'\)", metadata.kwargs.get("model", "")):
        # A test on a source has no attached_node.
        subjects = [sources.get((source[1], source[2]))]
    else:
        subjects = [node.attached_node]
    return TestNode(
        id=node.unique_id,
        check=metadata.name if metadata else node.name,
        subjects=tuple(subject for subject in subjects if subject in nodes),
        ours=is_ours(node),
        reads=tuple(parent for parent in node.depends_on.nodes if parent in nodes),
        compiled_path=node.get_target_write_path("target", "compiled"),
        enabled=node.config.enabled,
        definition=definition_of(node.raw_code, {name: node.config.get(name) for name in MEANING_OF_A_TEST}),
    )


def fittings_of(node: Json) -> Fittings:
    """`node` is a model as Jinja's `graph` has it."""
    config = node["config"]
    persisted = config.get("persist_docs") or {}
    grants = {
        privilege.lstrip("+").lower(): (roles,) if isinstance(roles, str) else tuple(roles)
        for privilege, roles in (config.get("grants") or {}).items()
    }
    indexes = [Index(tuple(index["columns"]), bool(index.get("unique")), index.get("type")) for index in config.get("indexes") or ()]
    columns = node["columns"] if persisted.get("columns") else {}
    return Fittings(
        grants=grants,
        indexes=tuple(indexes),
        description=node["description"] if persisted.get("relation") else None,
        column_descriptions={name.lower(): column["description"] for name, column in columns.items()},
    )
