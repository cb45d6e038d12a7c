"""What dbt makes of its options, its environment variables and the project's files of settings. It is asked, and not imitated."""

import os
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from dbt_gate.dbt.invoke import flags_of, safe_text
from dbt_gate.errors import GateError
from dbt_gate.facts import Json


def load_env_file() -> None:
    """From 1.12, dbt reads `.env` as it starts. We read some variables before that, so this comes first."""
    from dbt.cli import main

    if hasattr(main, "load_dotenv"):
        main.load_dotenv(main.find_dotenv(usecwd=True), override=False)


def from_environment(option: str) -> str | None:
    """The value that the environment gives one of dbt's options, such as `project_dir`. Its names differ between releases."""
    from dbt.cli.main import cli

    (found,) = (each for each in cli.commands["parse"].params if each.name == option)
    return found.resolve_envvar_value(cli.context_class(cli)) or None


def option_variables(apart_from: Collection[str]) -> list[str]:
    """The names of the environment variables that set an option of `dbt build`."""
    from dbt.cli.main import cli

    named = [each.envvar for each in cli.commands["build"].params if each.envvar and each.name not in apart_from]
    return [name for names in named for name in ([names] if isinstance(names, str) else names)]


class Settings:
    """The rendered profile and dbt_project.yml. No model is parsed."""

    def __init__(self, options: Sequence[str]) -> None:
        from dbt.config.runtime import RuntimeConfig

        with _in_force(options) as flags:
            self._config = RuntimeConfig.from_args(flags)
            self.profiles_dir = Path(flags.PROFILES_DIR).resolve()

    @property
    def profile(self) -> str:
        return str(self._config.profile_name)

    @property
    def adapter(self) -> str:
        return str(self._config.credentials.type)

    @property
    def quoting(self) -> Json:
        return dict(self._config.quoting)

    @property
    def packages_path(self) -> str:
        return str(self._config.packages_install_path)

    @property
    def target(self) -> str:
        return str(self._config.target_name)

    @property
    def target_path(self) -> str:
        return str(self._config.target_path)


@contextmanager
def _in_force(options: Sequence[str]) -> Iterator[Any]:
    """dbt's loaders read its flags from a global, which an open session may be using."""
    from dbt.flags import get_flags, set_flags
    from dbt_common.context import set_invocation_context
    from dbt_common.exceptions import DbtBaseException

    before = get_flags()
    set_invocation_context(os.environ)
    try:
        set_flags(flags_of("parse", options))
        yield get_flags()
    except DbtBaseException as error:
        raise GateError(f"dbt cannot read the project's settings. {safe_text(error)}") from None
    finally:
        set_flags(before)
