"""A model and its tests as their YAML has them, before any Jinja is rendered."""

from dataclasses import dataclass, field

from dbt_gate.dbt.manifest import metadata_of
from dbt_gate.dbt.project import Project
from dbt_gate.facts import Json


@dataclass(frozen=True)
class WrittenColumn:
    name: str
    data_type: str | None
    description: str | None


@dataclass(frozen=True)
class WrittenModel:
    description: str | None
    columns: tuple[WrittenColumn, ...]
    gate_publish: object
    gate_waive: object


@dataclass(frozen=True)
class WrittenTest:
    #: A generic test's name, without its package, or a singular test's own.
    name: str
    description: str
    is_generic: bool
    package: str | None = None
    arguments: Json = field(default_factory=dict)
    #: The config that changes what it finds.
    config: Json = field(default_factory=dict)
    #: Its `gate_` keys.
    meta: Json = field(default_factory=dict)
    warns: bool = False


def written_model(project: Project, node_id: str) -> WrittenModel:
    node = project.flat_node(node_id)
    columns = tuple(WrittenColumn(each["name"], each.get("data_type"), each["description"] or None) for each in node["columns"].values())
    meta = (node.get("meta") or {}) | (node["config"].get("meta") or {})
    return WrittenModel(node["description"] or None, columns, meta.get("gate_publish"), meta.get("gate_waive") or {})


def written_test(project: Project, test_id: str) -> WrittenTest:
    node = project.manifest.nodes[test_id]
    metadata = metadata_of(node)
    if metadata is None:
        return WrittenTest(node.name, node.description, is_generic=False)
    return WrittenTest(
        name=metadata.name,
        description=node.description,
        is_generic=True,
        package=metadata.namespace,
        arguments={key: value for key, value in metadata.kwargs.items() if key != "model"},
        config={key: value for key, value in node.unrendered_config.items() if key in ("where", "severity", "error_if", "warn_if")},
        meta={key: value for key, value in node.config.meta.items() if key.startswith("gate_") and key != "gate_rule"},
        warns=str(node.config.severity).lower() == "warn",
    )


def tested_column(project: Project, test_id: str) -> str | None:
    """The column or columns that a generic test is about, where its YAML names them."""
    metadata = metadata_of(project.manifest.nodes[test_id]) if test_id in project.manifest.nodes else None
    arguments = metadata.kwargs if metadata else {}
    # A checkpoint's column is not the model's.
    names = () if "checkpoint" in arguments else ("column_name", "column", "key", "columns", "combination_of_columns")
    named = next((arguments[name] for name in names if arguments.get(name)), None)
    if isinstance(named, list):
        return str(named[0]) if len(named) == 1 else f"({', '.join(map(str, named))})"
    return named if isinstance(named, str) else None
