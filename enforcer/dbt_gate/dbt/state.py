"""Read another target's manifest, as dbt's `--state` names it."""

from dataclasses import dataclass
from pathlib import Path

from dbt_gate.dbt.artifacts import read_json
from dbt_gate.dbt.project import Project
from dbt_gate.errors import GateError


@dataclass(frozen=True)
class Place:
    """Where that target keeps a node."""

    database: str | None
    schema: str
    alias: str
    #: The config that the above follow from, whatever the target.
    configured: tuple[object, ...]


def configured_place(name: str, config: dict[str, object]) -> tuple[object, ...]:
    return config.get("schema"), config.get("alias") or name


def configured_place_of(project: Project, model_id: str) -> tuple[object, ...]:
    node = project.flat_node(model_id)
    return configured_place(node["name"], node["config"])


def places_in(state: Path) -> dict[str, Place]:
    file = state / "manifest.json"
    if not file.is_file():
        raise GateError(f"{file} is missing. Give --state the folder that holds production's manifest.json.")
    try:
        return {
            id: Place(node["database"], node["schema"], node["alias"], configured_place(node["name"], node["config"]))
            for id, node in read_json(file)["nodes"].items()
            if node["resource_type"] == "model"
        }
    except (KeyError, TypeError, AttributeError):
        raise GateError(f"{file} is not a whole manifest of dbt's.") from None
