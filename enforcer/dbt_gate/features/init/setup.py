"""`init` without a model: write the macro file, and work out what else gates a folder."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import yaml

from dbt_gate.dbt.carried import package_folder
from dbt_gate.dbt.declared import DeclaredMacro, DeclaredModel, declared_model, is_materialized_below, macro_folders, own_macros
from dbt_gate.dbt.project import Project
from dbt_gate.errors import GateError

FILE = "dbt_gate.sql"
#: For each macro of the file: the call that it must make, and how a project's own gets there.
CALLS = {
    "ref": ("dbt_gate.route", "Wrap its result: return(dbt_gate.route(relation))."),
    "is_incremental": ("dbt_gate.is_incremental", "Have it call dbt_gate.is_incremental(), or it is never true on a gated model."),
    "get_columns_for_unit_tests": ("dbt_gate.fixture_columns", "Have it return dbt_gate.fixture_columns(relation)."),
}


@dataclass(frozen=True)
class SelfMaterialized:
    """A model that a folder's `materialized` does not reach."""

    model: str
    materialized: str
    file: str
    #: Whether it lies in the folder that `Setup.config` gates.
    in_folder: bool


@dataclass(frozen=True)
class Setup:
    #: From the project's root.
    macro_file: str
    written: bool
    #: What a person has to change in macros.
    edits: list[str]
    #: YAML for dbt_project.yml, unless the project publishes already.
    config: str | None
    self_materialized: list[SelfMaterialized]
    #: The upgrade steps, for a project that published without the macro file.
    upgrade: str | None


def set_up(project: Project) -> Setup:
    macros, folders = own_macros(project), macro_folders(project)
    if not folders:
        raise GateError("`macro-paths` is empty in dbt_project.yml, so dbt would not read a macro file. Name a folder there.")
    file = next((folder / FILE for folder in folders if (folder / FILE).exists()), folders[0] / FILE)
    shown = str(file.relative_to(project.location.root) if file.is_relative_to(project.location.root) else file)

    # dbt refuses a second macro of one name.
    missing = [line for name, line in _starter_lines().items() if name not in macros]
    written = bool(missing) and _create(file, "".join(f"{line}\n" for line in missing))
    edits = _edits_to(macros)
    if not written:
        edits += [f"Add this line to {shown}: {line}" for line in missing]

    models = [declared_model(project, id) for id in sorted(project.graph.nodes) if id.startswith("model.")]
    models = [model for model in models if model.own]
    publishes = any(project.graph.nodes[model.id].published for model in models)
    folder = None if publishes else _folder_to_gate(project, models)
    return Setup(
        macro_file=shown,
        written=written,
        edits=edits,
        config=None if folder is None else _config_for(project, folder, models),
        self_materialized=[found for model in models if (found := _self_materialized(project, model, folder))],
        upgrade=project.dialect.call("upgrade_steps") if publishes and project.setup_mistakes else None,
    )


def lacks_macro_file(project: Project) -> bool:
    return not own_macros(project).keys() >= CALLS.keys()


def _starter_lines() -> dict[str, str]:
    """By the macro that each defines."""
    text = (package_folder() / "starter" / FILE).read_text(encoding="utf-8")
    return {found[1]: found[0] for found in re.finditer(r"(?m)^\{% macro (\w+).*$", text)}


def _create(file: Path, text: str) -> bool:
    """Give False, and leave it alone, if the file exists."""
    if file.exists():
        return False
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        with file.open("x", encoding="utf-8") as opened:
            opened.write(text)
    except OSError as error:
        raise GateError(f"{file} cannot be written: {error.strerror}.") from None
    return True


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
    meta = {"gate_product": product, "gate_owner": (model and model.owner) or "your-team", "gate_publish": True}
    config: object = {"+materialized": "gated", "+meta": meta}
    for name in reversed(("models", project_name, *folder)):
        config = {name: config}
    return yaml.safe_dump(config, default_flow_style=None, sort_keys=False, allow_unicode=True, width=float("inf"))


def _self_materialized(project: Project, model: DeclaredModel, folder: tuple[str, ...] | None) -> SelfMaterialized | None:
    node = project.graph.nodes[model.id]
    in_folder = folder is not None and _lies_in(model, folder)
    file = model.materialized_in
    if not file and in_folder and is_materialized_below(project, model, len(folder or ())):
        file = "dbt_project.yml"
    return SelfMaterialized(node.label, node.materialized, file, in_folder) if file and not node.gated else None


def _lies_in(model: DeclaredModel, folder: tuple[str, ...]) -> bool:
    return model.folders[: len(folder)] == folder
