"""Where the project, its profile and its artifacts are."""

import json
import os
from dataclasses import dataclass, field, replace
from pathlib import Path

import yaml

from dbt_gate.errors import GateError
from dbt_gate.facts import Json


@dataclass(frozen=True)
class Location:
    """dbt's own options. One that is None is taken from the run, or else left to dbt."""

    project_dir: Path | None = None
    profiles_dir: Path | None = None
    profile: str | None = None
    target: str | None = None
    target_path: Path | None = None
    vars: Json = field(default_factory=dict)
    #: Vars that only parsing sees. dbt drops its parse cache when the vars differ from the last run's.
    cached_vars: Json = field(default_factory=dict)

    @property
    def root(self) -> Path:
        if root := self._found_root():
            return root
        where = self.project_dir or dbt_variable("PROJECT_DIR") or Path.cwd()
        raise GateError(f"There is no dbt_project.yml in {where}. Run this in a dbt project, or pass --project-dir.")

    def _found_root(self) -> Path | None:
        given = self.project_dir or dbt_variable("PROJECT_DIR")
        folders = [Path(given)] if given else [Path.cwd(), *Path.cwd().parents]
        return next((folder.resolve() for folder in folders if (folder / "dbt_project.yml").is_file()), None)

    @property
    def artifacts(self) -> Path:
        """As in dbt, a relative --target-path starts at the project. Outside any, the run's artifacts say where the project is."""
        if self.target_path and not self.project_dir and not self._found_root():
            return self.target_path.resolve()
        return self.root / (self.target_path or dbt_variable("TARGET_PATH") or self._configured_target_path())

    def _configured_target_path(self) -> str:
        try:
            return str(yaml.safe_load((self.root / "dbt_project.yml").read_bytes()).get("target-path") or "target")
        except (yaml.YAMLError, AttributeError):
            raise GateError(f"{self.root / 'dbt_project.yml'} is not valid YAML. `dbt parse` shows where.") from None

    def like(self, run_args: Json) -> "Location":
        """Fill what was not given with what a run used."""
        if not self.project_dir and not self._found_root() and run_args.get("project_dir"):
            return replace(self, project_dir=Path(run_args["project_dir"]), target_path=self.artifacts).like(run_args)
        used = run_args.get("profiles_dir")
        # The run may have been on another machine, or have named the folder relative to the project.
        folders = [Path(used), self.root / used] if used else []
        return replace(
            self,
            profiles_dir=self.profiles_dir or next((each for each in folders if (each / "profiles.yml").is_file()), None),
            profile=self.profile or run_args.get("profile"),
            target=self.target or run_args.get("target"),
            vars=(run_args.get("vars") or {}) | self.vars,
        )

    def dbt_options(self) -> list[str]:
        options = {
            "--project-dir": self.root,
            "--profiles-dir": self.profiles_dir,
            "--profile": self.profile,
            "--target": self.target,
            "--target-path": self.target_path,
            "--vars": json.dumps(self.vars, default=str) if self.vars else None,
        }
        return [word for name, value in options.items() if value for word in (name, str(value))]


def dbt_variable(name: str) -> str | None:
    return os.environ.get(f"DBT_ENGINE_{name}") or os.environ.get(f"DBT_{name}")
