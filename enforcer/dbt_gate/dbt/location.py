"""Where the project, its profile and its artifacts are."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import yaml

from dbt_gate.dbt import variables
from dbt_gate.dbt.settings import Settings, from_environment
from dbt_gate.errors import GateError
from dbt_gate.facts import Json

#: The package takes these as text or as dates alike.
CLOCK_VARS = ("gate_start", "gate_end", "gate_now")


@dataclass(frozen=True)
class Location:
    """dbt's own options. One that is None is left to dbt."""

    project_dir: Path | None = None
    profiles_dir: Path | None = None
    profile: str | None = None
    target: str | None = None
    target_path: Path | None = None
    vars: Json = field(default_factory=dict)
    #: The executable of an outside dbt, which then builds in place of the one that is installed with the enforcer.
    dbt: str | None = None

    @property
    def root(self) -> Path:
        if root := self._found_root():
            return root
        where = self.project_dir or from_environment("project_dir") or Path.cwd()
        raise GateError(f"There is no dbt_project.yml in {where}. Run this in a dbt project, or pass --project-dir.")

    def _found_root(self) -> Path | None:
        given = self.project_dir or from_environment("project_dir")
        folders = [Path(given)] if given else [Path.cwd(), *Path.cwd().parents]
        return next((folder.resolve() for folder in folders if (folder / "dbt_project.yml").is_file()), None)

    @property
    def artifacts(self) -> Path:
        """As in dbt, a relative --target-path starts at the project. Outside any, the run's artifacts say where the project is."""
        if self.target_path and not self.project_dir and not self._found_root():
            return self.target_path.resolve()
        return self.root / (self.target_path or from_environment("target_path") or self._configured_target_path())

    def _configured_target_path(self) -> str:
        try:
            written = str(yaml.safe_load((self.root / "dbt_project.yml").read_bytes()).get("target-path") or "target")
        except (yaml.YAMLError, AttributeError):
            raise GateError(f"{self.root / 'dbt_project.yml'} is not valid YAML. `dbt parse` shows where.") from None
        return self.settings.target_path if "{" in written else written

    @cached_property
    def settings(self) -> Settings:
        return Settings(self.dbt_options())

    def like(self, run_args: Json) -> "Location":
        """Fill what was not given with what a run used. Only what judges that run may follow it."""
        if not self.project_dir and not self._found_root() and run_args.get("project_dir"):
            return replace(self, project_dir=Path(run_args["project_dir"]), target_path=self.artifacts).like(run_args)
        used = run_args.get("profiles_dir")
        # The run may have been on another machine, or have named the folder relative to the project.
        folders = [Path(used), self.root / used] if used else []
        followed = replace(
            self,
            profiles_dir=self.profiles_dir or next((each for each in folders if (each / "profiles.yml").is_file()), None),
            profile=self.profile or run_args.get("profile"),
            target=self.target or run_args.get("target"),
            vars=(run_args.get("vars") or {}) | self.vars,
        )
        return replace(followed, vars=followed.vars | self._lost_in_json(run_args))

    def _lost_in_json(self, run_args: Json) -> Json:
        """The true values of those of a run's vars that its JSON leaves in doubt, unless they are given again."""
        recorded = run_args.get("vars") or {}
        wanted = [name for name in variables.in_doubt(recorded) if name not in self.vars]
        found = variables.on_command_line(run_args.get("invocation_command") or "", recorded)
        if lost := [name for name in wanted if name not in found and name not in CLOCK_VARS]:
            raise GateError(
                f"run_results.json does not say what the var `{lost[0]}` was: it masks secrets, has dates and keys as text, "
                "and under dbt 2 has no vars. "
                f"Pass --vars with {', '.join(lost)} as the run had {'it' if len(lost) == 1 else 'them'}."
            )
        return {name: found[name] for name in wanted if name in found}

    def dbt_options(self) -> list[str]:
        options = {
            "--project-dir": self.root,
            "--profiles-dir": self.profiles_dir,
            "--profile": self.profile,
            "--target": self.target,
            "--target-path": self.target_path,
            "--vars": variables.as_option(self.vars) if self.vars else None,
        }
        return [word for name, value in options.items() if value for word in (name, str(value))]
