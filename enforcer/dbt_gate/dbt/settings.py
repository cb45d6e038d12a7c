"""What dbt makes of its options, its environment variables and the project's files of settings. It is asked, and not imitated."""

from collections.abc import Collection, Sequence
from pathlib import Path

from dbt_gate.dbt import private
from dbt_gate.dbt.invoke import flags_of, safe_text
from dbt_gate.errors import GateError
from dbt_gate.facts import Json


def from_environment(option: str) -> str | None:
    """The value that the environment gives one of dbt's options, such as `project_dir`. Its names differ between releases."""
    command = private.command_named("parse")
    (found,) = (each for each in command.params if each.name == option)
    return found.resolve_envvar_value(command.context_class(command)) or None


def option_variables(apart_from: Collection[str]) -> list[str]:
    """The names of the environment variables that set an option of `dbt build`."""
    named = [each.envvar for each in private.command_named("build").params if each.envvar and each.name not in apart_from]
    return [name for names in named for name in ([names] if isinstance(names, str) else names)]


class Settings:
    """The rendered profile and dbt_project.yml. No model is parsed."""

    def __init__(self, options: Sequence[str]) -> None:
        private.read_environment()
        flags = flags_of("parse", options)
        try:
            config = private.config_under(flags)
        except private.any_error() as error:
            raise GateError(f"dbt cannot read the project's settings. {safe_text(error)}") from None
        self.profiles_dir = Path(flags.PROFILES_DIR).resolve()
        self.profile: str = config.profile_name
        self.target: str = config.target_name
        self.adapter: str = config.credentials.type
        self.quoting: Json = dict(config.quoting)
        self.packages_path: str = config.packages_install_path
        self.target_path: str = config.target_path
