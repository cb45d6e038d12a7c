"""`init` without a model: write the macro file, and work out what else gates a folder."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import yaml

from dbt_gate.dbt.bundled import package_folder
from dbt_gate.dbt.declared import DeclaredMacro, DeclaredModel, declared_model, macro_folders, own_macros
from dbt_gate.dbt.project import Project
from dbt_gate.errors import GateError

FILE = "dbt_gate.sql"
#: Their models are bookkeeping that hooks write to.
NEVER_GATED = {"dbt_gate", "elementary", "dbt_artifacts"}
#: For each macro of the file: the call that it must make, and how a project's own gets there.
CALLS = {
    "ref": ("dbt_gate.route", "Wrap its result: return(dbt_gate.route(relation))."),
    "is_incremental": ("dbt_gate.is_incremental", "Have it call dbt_gate.is_incremental(), which knows of published tables."),
    "get_columns_for_unit_tests": ("dbt_gate.fixture_columns", "Have it return dbt_gate.fixture_columns(relation)."),
    "default__relation_to_full_name": ("dbt_gate.at_own_name", "Have it name dbt_gate.at_own_name(relation)."),
}
#: A macro's name, or a materialization's kind and adapter.
HEAD = re.compile(r"\{% (?:macro (\w+)|materialization (\w+), (?:adapter=')?(\w+))")


@dataclass(frozen=True)
class Setup:
    #: From the project's root.
    macro_file: str
    written: bool
    #: What a person has to change in macros.
    edits: list[str]
    #: YAML for dbt_project.yml, unless the project publishes already.
    config: str | None
    #: The same for each installed package that has models, unless it is published already.
    package_configs: dict[str, str]
    #: What else a project that publishes has to do first.
    steps: list[str]


def set_up(project: Project) -> Setup:
    macros, folders = own_macros(project), macro_folders(project)
    if not folders:
        raise GateError("`macro-paths` is empty in dbt_project.yml, so dbt would not read a macro file. Name a folder there.")
    file = next((folder / FILE for folder in folders if (folder / FILE).exists()), folders[0] / FILE)
    shown = str(file.relative_to(project.location.root) if file.is_relative_to(project.location.root) else file)

    # dbt refuses a second macro of one name.
    missing = [line for name, line in _starter_lines().items() if name not in macros]
    _append(file, missing)
    edits = _edits_to(macros) + _edits_to_materializations(macros)

    models = [declared_model(project, id) for id in sorted(project.graph.nodes) if id.startswith("model.")]
    publishing = {model.id.split(".")[1] for model in models if project.graph.nodes[model.id].published}
    packages = sorted({model.id.split(".")[1] for model in models if not model.own} - publishing - NEVER_GATED)
    models = [model for model in models if model.own]
    advice = project.dialect.call("macro_file_advice")
    return Setup(
        macro_file=shown,
        written=bool(missing),
        edits=edits,
        config=None if project.graph.project_name in publishing else _config_for(project, _folder_to_gate(project, models), models),
        package_configs={name: _as_yaml([name], {"gate_product": name, "gate_owner": "your-team"}) for name in packages},
        steps=[mistake for mistake in project.setup_mistakes if mistake != advice],
    )


def lacks_macro_file(project: Project) -> bool:
    return not project.dialect.call("has_macro_file")


def _starter_lines() -> dict[str, str]:
    """By dbt's name for the macro that each defines."""
    heads = [HEAD.match(line) for line in (package_folder() / "starter" / FILE).read_text(encoding="utf-8").splitlines()]
    return {head[1] or f"materialization_{head[2]}_{head[3]}": head.string for head in heads if head}


def _append(file: Path, lines: list[str]) -> None:
    if not lines:
        return
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        is_open_ended = file.exists() and file.read_bytes()[-1:] not in (b"", b"\n")
        with file.open("a", encoding="utf-8") as opened:
            opened.writelines(f"{line}\n" for line in ([""] if is_open_ended else []) + lines)
    except OSError as error:
        raise GateError(f"{file} cannot be written: {error.strerror}.") from None


def _edits_to_materializations(macros: Mapping[str, DeclaredMacro]) -> list[str]:
    line = "{% if dbt_gate.builds(model) %}{{ return(dbt_gate.materialize('KIND')) }}{% endif %}"
    return [
        f"{macro.file} has your own `{kind}` materialization. Begin it with: {line.replace('KIND', kind)}"
        for kind in ("table", "incremental", "view")
        for name, macro in macros.items()
        if re.fullmatch(f"materialization_{kind}_[a-z]+", name) and "dbt_gate.materialize" not in macro.sql
    ]


def _edits_to(macros: Mapping[str, DeclaredMacro]) -> list[str]:
    # The call may be in a macro that the project's own one calls.
    everything = "\n".join(macro.sql for macro in macros.values())
    return [
        f"{macros[name].file} has your own `{name}`. {advice}"
        for name, (call, advice) in CALLS.items()
        if name in macros and call not in everything
    ]


def _folder_to_gate(project: Project, models: list[DeclaredModel]) -> tuple[str, ...]:
    """`marts` by dbt's convention, else the top folder with the most models that nothing is built from."""
    if marts := [model.folders[: model.folders.index("marts") + 1] for model in models if "marts" in model.folders]:
        return min(marts, key=len)
    ends = Counter(model.folders[:1] for model in models if not project.graph.children.get(model.id))
    return max(ends, key=ends.__getitem__, default=())


def _config_for(project: Project, folder: tuple[str, ...], models: list[DeclaredModel]) -> str:
    """It keeps the product and the owner that the folder is watched under."""
    project_name = str(project.graph.project_name)
    watched = next((each.id for each in models if _lies_in(each, folder) and project.graph.nodes[each.id].product), None)
    model = project.model(watched) if watched else None
    product = model.node.product if model else folder[-1] if folder and folder[-1] != "marts" else project_name
    return _as_yaml([project_name, *folder], {"gate_product": product, "gate_owner": (model and model.owner) or "your-team"})


def _as_yaml(path: list[str], meta: dict[str, object]) -> str:
    config: object = {"+meta": meta | {"gate_publish": True}}
    for name in reversed(("models", *path)):
        config = {name: config}
    return yaml.safe_dump(config, default_flow_style=None, sort_keys=False, allow_unicode=True, width=float("inf"))


def _lies_in(model: DeclaredModel, folder: tuple[str, ...]) -> bool:
    return model.folders[: len(folder)] == folder
