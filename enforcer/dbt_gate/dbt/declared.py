"""What a project's own files say of its models and macros, for the commands that advise on editing them."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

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
    unique_key: tuple[str, ...]
    #: Whether the flag would have the gate build it.
    can_be_flagged: bool


@dataclass(frozen=True)
class DeclaredMacro:
    file: str
    sql: str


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
        unique_key=tuple(project.dialect.call("unique_key_of", project.flat_node(id))),
        can_be_flagged=project.dialect.call("can_be_flagged", project.flat_node(id)),
    )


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
    """The folders in which dbt reads YAML."""
    return [project.location.root / folder for folder in project.adapter.config.all_source_paths]
