"""The selftest's own project and schemas. Of the user's project it takes the profile, the quoting and the package, and nothing else."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from unittest.mock import patch

import yaml

from dbt_gate.dbt.bundled import package_folder
from dbt_gate.dbt.location import Location
from dbt_gate.dbt.project import Project
from dbt_gate.dbt.settings import option_variables
from dbt_gate.errors import GateError
from dbt_gate.features.selftest.cases import NIGHTS
from dbt_gate.warehouse import engine_class, has_module

PROJECT = Path(__file__).with_name("project")
#: dbt's options that are given outright, so their variables can stay for a profile that reads them.
GIVEN_OUTRIGHT = ("profile", "profiles_dir", "project_dir", "target", "target_path")


@dataclass(frozen=True)
class Scratch:
    location: Location
    #: Where the dbt package was copied from.
    package: Path
    adapter: str

    @property
    def schemas(self) -> tuple[str, str]:
        return self.location.vars["selftest_schema"], self.location.vars["gate_schema"]

    @property
    def missing(self) -> list[str]:
        """What the adapter needs before any other command takes it."""
        missing = []
        if not (self.package / "macros/engines" / self.adapter / "engine.sql").is_file():
            missing.append(f"macros/engines/{self.adapter}/engine.sql")
        if not has_module(self.adapter):
            missing.append(f"enforcer/dbt_gate/warehouse/{self.adapter}.py")
        return missing

    def on_night(self, index: int) -> Location:
        return replace(self.location, vars=self.location.vars | NIGHTS[index])


def new_scratch(users: Location, folder: Path) -> Scratch:
    """Write the project into `folder`. Nothing is made in the warehouse yet."""
    settings, root = users.settings, folder / "project"
    installed = users.root / settings.packages_path / "dbt_gate"
    package = installed if installed.is_dir() else package_folder()

    shutil.copytree(PROJECT, root, copy_function=shutil.copyfile)
    shutil.copyfile(package_folder() / "starter/dbt_gate.sql", root / "macros/dbt_gate.sql")
    with (root / "dbt_project.yml").open("a", encoding="utf-8") as file:
        yaml.safe_dump({"profile": settings.profile, "quoting": settings.quoting}, file)
    _copy_package(package, folder / "dbt_gate", settings.adapter)
    shutil.copytree(folder / "dbt_gate", root / "dbt_packages/dbt_gate")
    (root / "packages.yml").write_text("packages:\n  - local: ../dbt_gate\n", encoding="utf-8")

    schema = f"dbt_gate_selftest_{uuid.uuid4().hex[:12]}"
    # A profile may read a var.
    for_the_profile = {name: value for name, value in users.vars.items() if not str(name).startswith("gate_")}
    location = replace(
        users,
        project_dir=root,
        profiles_dir=settings.profiles_dir,
        profile=settings.profile,
        target=settings.target,
        target_path=root / "target",
        vars=for_the_profile | {"selftest_schema": schema, "gate_schema": f"{schema}_gate"},
    )
    return Scratch(location, package.resolve(), settings.adapter)


def _copy_package(package: Path, copy: Path, adapter: str) -> None:
    """An adapter without a folder gets the default macros alone: dispatch would hand it those of the adapter that it builds on."""
    shutil.copytree(package / "macros", copy / "macros", copy_function=shutil.copyfile)
    shutil.copyfile(package / "dbt_project.yml", copy / "dbt_project.yml")
    engines = copy / "macros/engines"
    if not (engines / adapter).is_dir():
        for engine in engines.iterdir():
            if engine.name != "default":
                shutil.rmtree(engine)


@contextmanager
def without_users_options() -> Iterator[None]:
    """The environment can ask dbt for --empty, --defer or a folder of logs. From 1.12 so can `.env`, which is loaded by now."""
    with patch.dict(os.environ, PYTHON_DOTENV_DISABLED="1"):
        for name in option_variables(apart_from=GIVEN_OUTRIGHT):
            os.environ.pop(name, None)
        os.environ["DBT_SEND_ANONYMOUS_USAGE_STATS"] = "false"
        yield


def create_schemas(project: Project, scratch: Scratch) -> None:
    """Through dbt's adapter alone, as they are dropped, since the engine may be what is broken."""
    with project.connection.opened("dbt_gate_selftest"):
        try:
            for schema in scratch.schemas:
                project.connection.create_schema(schema)
        except Exception as error:
            raise GateError(f"The selftest needs to create two schemas, and could not. {' '.join(str(error).split())}") from None


def drop_schemas(scratch: Scratch) -> list[str]:
    """Give those that are still there. The project is parsed anew, since a dbt command that was cut short leaves no adapter."""
    project = Project(scratch.on_night(-1))
    connection = project.connection
    try:
        with connection.opened("dbt_gate_selftest"):
            for schema in scratch.schemas:
                connection.drop_schema(schema)
            left = {name.lower() for name in connection.schemas_in(project.dialect.gate_table("runs").database)}
    finally:
        engine_class(connection.engine_name).release(connection)
    return [schema for schema in scratch.schemas if schema in left]
