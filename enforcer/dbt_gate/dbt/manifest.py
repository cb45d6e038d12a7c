"""Turn dbt's manifest into the enforcer's graph."""

import re
from dataclasses import replace
from pathlib import PurePath
from types import SimpleNamespace
from typing import Any

from dbt_gate.dbt.artifacts import MEANING_OF_A_TEST, definition_of
from dbt_gate.dbt.dialect import table_of
from dbt_gate.facts import Json
from dbt_gate.facts.graph import Exposure, Graph, Node, TestNode
from dbt_gate.facts.product import TableConfig
from dbt_gate.facts.tables import Index

TABLE_KINDS = ("model", "seed", "snapshot")


def graph_of(manifest: Any, project_name: str, target: str, roles: Json) -> Graph:
    """`roles` is what the package's `describe_graph` gives."""
    tables = {name: node for name, node in manifest.nodes.items() if node.resource_type in TABLE_KINDS}
    # Functions came with dbt 1.11.
    tables |= manifest.sources | getattr(manifest, "functions", {})
    nodes = {name: node_of(node, roles["labels"].get(name, node.name), tables) for name, node in tables.items()}
    nodes = _with_roles(nodes, roles)
    enabled = [node for node in manifest.nodes.values() if node.resource_type == "test"]
    disabled = [node for versions in manifest.disabled.values() for node in versions if is_ours(node)]
    sources = {(node.source_name, node.name): name for name, node in manifest.sources.items()}
    tests = [test_of(node, nodes, sources) for node in disabled + enabled]
    unit_tests = [_unit_test_of(node) for node in manifest.unit_tests.values() if node.config.enabled and node.depends_on.nodes]
    return Graph(
        project_name=project_name,
        nodes=nodes,
        tests={test.id: test for test in tests if test.subjects},
        unit_tests={test.id: test for test in unit_tests if test.subjects[0] in nodes},
        exposures=tuple(_exposure_of(node, nodes) for node in manifest.exposures.values()),
        target=target,
    )


def _with_roles(nodes: dict[str, Node], roles: Json) -> dict[str, Node]:
    followers, flagged, left_to_dbt = set(roles["followers"]), {*roles["published"], *roles["gated"]}, set(roles["left_to_dbt"])
    late = Graph("", nodes, {}).with_descendants(followers, nodes.keys()) - followers
    return {
        name: replace(
            node,
            next_version=table_of(roles["next_versions"][name]) if name in roles["next_versions"] else None,
            follower=name in followers,
            late=name in late,
            flagged=name in flagged and node.materialized != "gated",
            left_to_dbt=name in left_to_dbt,
        )
        for name, node in nodes.items()
    }


def node_of(node: Any, label: str, tables: dict[str, Any]) -> Node:
    meta = node.meta | (node.config.get("meta") or {})
    product = meta.get("gate_product")
    product = product if isinstance(product, str) and product.strip() else None
    # A model switches off what its folder set with null or false.
    given = {key for key, value in meta.items() if str(value).lower() not in ("none", "false")}
    keys = {key for key in given if re.match(r"(?i)gate[_-]", str(key))} - {"gate_owner", "gate_runbook"}
    orphaned = bool(keys) and product is None
    if node.resource_type == "source":
        return Node(node.unique_id, label, f"source:{label}", "source", (), node.relation_name, product, orphaned)

    return Node(
        id=node.unique_id,
        label=label,
        selector=_selector_of(node),
        materialized=node.config.materialized,
        parents=tuple(parent for parent in node.depends_on_nodes if parent in tables),
        relation=node.relation_name,
        product=product,
        orphaned=orphaned,
        calls_in_window="macro.dbt_gate.in_window" in node.depends_on.macros,
        calls_batch="macro.dbt_gate.batch" in node.depends_on.macros,
        place=f"{node.schema}.{node.alias}".lower(),
        exact_selector=exact_selector_of(node),
        has_post_hooks=bool(node.config.get("post_hook")),
        has_grants_or_docs=bool(node.config.get("grants") or node.config.get("persist_docs")),
        refreshes=node.config.get("full_refresh") is not False,
        only_moves_on=node.resource_type == "snapshot" and node.config.get("strategy") != "check",
    )


def _selector_of(node: Any) -> str:
    version = getattr(node, "version", None) if node.resource_type == "model" else None
    return str(node.name) if version is None else f"{node.name}.v{version}"


def exact_selector_of(node: Any) -> str:
    """A name alone also selects a folder or a package of that name. A selector cannot spell a space or a comma."""
    criteria = [f"resource_type:{node.resource_type}", f"package:{node.package_name}", f"fqn:{_selector_of(node)}"]
    file = PurePath(node.original_file_path).name
    # To dbt 2, a generic test's file is not its YAML.
    return ",".join(criteria if re.search(r"[\s,]", file) or hasattr(node, "test_metadata") else [*criteria, f"file:{file}"])


def _unit_test_of(node: Any) -> TestNode:
    tested = (node.depends_on.nodes[0],)
    return TestNode(
        id=node.unique_id,
        check=node.name,
        subjects=tested,
        ours=False,
        enabled=True,
        definition="",
        reads=tested,
        compiled_path=node.original_file_path,
        unit=True,
    )


def _exposure_of(node: Any, nodes: dict[str, Node]) -> Exposure:
    owner = node.owner.name or node.owner.email
    reads = tuple(parent for parent in node.depends_on.nodes if parent in nodes)
    return Exposure(node.label or node.name, ", ".join(owner) if isinstance(owner, list) else owner, reads)


def metadata_of(node: Any) -> Any:
    """A generic test's namespace, name and kwargs, or those that `dbt_gate.rule` has noted. None for any other node."""
    rule = (node.config.get("meta") or {}).get("gate_rule") if node.resource_type == "test" else None
    if isinstance(rule, dict) and node.refs:
        return SimpleNamespace(namespace="dbt_gate", name=rule.get("name"), kwargs=rule.get("arguments") or {})
    return getattr(node, "test_metadata", None)


def is_ours(node: Any) -> bool:
    return getattr(metadata_of(node), "namespace", None) == "dbt_gate"


def test_of(node: Any, nodes: dict[str, Node], sources: dict[tuple[str, str], str]) -> TestNode:
    metadata = metadata_of(node)
    if metadata is None:
        subjects = node.depends_on.nodes
    elif not hasattr(node, "test_metadata"):
        tested = node.refs[0]
        subjects = [id for id in node.depends_on.nodes or nodes if id.split(".")[2] == tested.name and not id.startswith("source.")][:1]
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
        compiled_path=node.compiled_path or node.get_target_write_path("target", "compiled"),
        enabled=node.config.enabled,
        definition=definition_of(node.raw_code, {name: node.config.get(name) for name in MEANING_OF_A_TEST}),
        column=_column_in(metadata, "column_name"),
        field=_column_in(metadata, "field"),
    )


def _column_in(metadata: Any, argument: str) -> str | None:
    written = metadata.kwargs.get(argument) if metadata else None
    if not isinstance(written, str):
        return None
    in_macro = re.fullmatch(r"\{\{.*\(['\"](.*)['\"]\) *\}\}", written)
    return (in_macro[1] if in_macro else written).strip('"`').lower()


def table_config_of(node: Json) -> TableConfig:
    """`node` is a model as Jinja's `graph` has it."""
    config = node["config"]
    persisted = config.get("persist_docs") or {}
    grants = {
        privilege.lstrip("+").lower(): (roles,) if isinstance(roles, str) else tuple(roles)
        for privilege, roles in (config.get("grants") or {}).items()
    }
    indexes = [Index(tuple(index["columns"]), bool(index.get("unique")), index.get("type")) for index in config.get("indexes") or ()]
    columns = node["columns"] if persisted.get("columns") else {}
    cluster_by = config.get("cluster_by")
    return TableConfig(
        transient=bool(config.get("transient", True)),
        cluster_by=", ".join(cluster_by) if isinstance(cluster_by, list) else cluster_by,
        automatic_clustering=bool(config.get("automatic_clustering")),
        row_access_policy=config.get("row_access_policy"),
        table_tag=config.get("table_tag"),
        snowflake_warehouse=config.get("snowflake_warehouse"),
        grants=grants,
        indexes=tuple(indexes),
        description=node["description"] if persisted.get("relation") else None,
        column_descriptions={name.lower(): column["description"] for name, column in columns.items()},
    )
