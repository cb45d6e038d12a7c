"""What a project's own files say of its models and macros, for the commands that advise on editing them."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dbt_gate.dbt.project import Project


@dataclass(frozen=True)
class DeclaredModel:
    id: str
    name: str
    #: Whether it is the project's own, and not a package's.
    own: bool
    #: Those that lead to it from the models' root.
    folders: tuple[str, ...]
    sql: str
    sql_file: str
    #: The file that has its entry, if one does.
    yaml_file: str | None
    #: The file in which the model sets `materialized` for itself, if it does.
    materialized_in: str | None
    unique_key: tuple[str, ...]
    incremental_strategy: str | None


@dataclass(frozen=True)
class DeclaredMacro:
    file: str
    sql: str


@dataclass(frozen=True)
class Implied:
    """What `gate_publish: true` would make of a model."""

    #: Whether its SQL calls is_incremental() or `watermark`. None where a macro may.
    reads_history: bool | None
    mistakes: tuple[str, ...]


def declared_model(project: Project, id: str) -> DeclaredModel:
    node = project.manifest.nodes[id]
    return DeclaredModel(
        id=id,
        name=node.name,
        own=node.package_name == project.graph.project_name,
        folders=Path(node.path).parts[:-1],
        sql=node.raw_code,
        sql_file=node.original_file_path,
        yaml_file=node.patch_path.partition("://")[2] if node.patch_path else None,
        materialized_in=_materialized_in(project, node),
        unique_key=tuple(project.dialect.call("unique_key_of", project.flat_node(id))),
        incremental_strategy=node.config.incremental_strategy,
    )


def _materialized_in(project: Project, node: Any) -> str | None:
    if "materialized" in node.config_call_dict:
        return str(node.original_file_path)
    entries = project.manifest.files[node.patch_path].dict_from_yaml.get("models", ()) if node.patch_path else ()
    for entry in (each for each in entries if each.get("name") == node.name):
        versions = [each for each in entry.get("versions") or () if each.get("v") == node.version]
        if any("materialized" in (each.get("config") or {}) for each in (entry, *versions)):
            return str(node.patch_path.partition("://")[2])
    return None


def is_materialized_below(project: Project, model: DeclaredModel, depth: int) -> bool:
    """Whether dbt_project.yml sets its `materialized` deeper than the first `depth` of its folders."""
    level = project.adapter.config.models.get(project.graph.project_name)
    for place, name in enumerate((*model.folders, model.name)):
        level = level.get(name) if isinstance(level, dict) else None
        if place >= depth and isinstance(level, dict) and level.keys() & {"materialized", "+materialized"}:
            return True
    return False


def implied_for(project: Project, model: DeclaredModel) -> Implied:
    node, mistakes = project.flat_node(model.id), list[str]()
    usage = project.dialect.call("usage_in_project", node)
    project.dialect.call("inferred_mode", node, usage, list(model.unique_key), mistakes)
    return Implied(usage["incremental"], tuple(mistakes))


def call_of(project: Project, id: str) -> str:
    """The ref() or source() that names a node."""
    node = project.flat_node(id)
    if node["resource_type"] == "source":
        return f"source({node['source_name']!r}, {node['name']!r})"
    return f"ref({node['name']!r}, v={node['version']!r})" if node.get("version") is not None else f"ref({node['name']!r})"


def own_macros(project: Project) -> Mapping[str, DeclaredMacro]:
    macros = (macro for macro in project.manifest.macros.values() if macro.package_name == project.graph.project_name)
    return {macro.name: DeclaredMacro(macro.original_file_path, macro.macro_sql) for macro in macros}


def macro_folders(project: Project) -> list[Path]:
    return [project.location.root / folder for folder in project.adapter.config.macro_paths]


def parsed_folders(project: Project) -> list[Path]:
    """Those in which dbt reads YAML."""
    return [project.location.root / folder for folder in project.adapter.config.all_source_paths]
