"""All that the enforcer imports from dbt, each as it is needed, since that takes a second.

dbt promises `dbtRunner` alone, so tests/integration/test_private_api.py tries the rest.
"""

import os
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any
from unittest.mock import patch

# Running a command


def runner(manifest: Any, callbacks: list[Callable[[Any], None]]) -> Any:
    from dbt.cli.main import dbtRunner

    return dbtRunner(manifest=manifest, callbacks=callbacks)


def last_invocation_id() -> str:
    from dbt_common.invocation import get_invocation_id

    return str(get_invocation_id())


def stop_logging() -> None:
    from dbt_common.events.event_manager_client import cleanup_event_logger

    cleanup_event_logger()


def forget_repeated_flags() -> None:
    """Each new adapter adds its flags to one global list, and inspects the stack for every entry. A backfill would slow day by day."""
    from dbt.adapters.base import impl

    flags = getattr(impl, "DEFAULT_BASE_BEHAVIOR_FLAGS", [])
    flags[:] = {flag["name"]: flag for flag in flags}.values()


# Errors


def any_error() -> tuple[type[Exception], ...]:
    from dbt.cli.exceptions import DbtUsageException
    from dbt_common.exceptions import DbtBaseException

    return DbtUsageException, DbtBaseException


def is_about_the_project(error: BaseException) -> bool:
    from dbt.cli.exceptions import DbtUsageException
    from dbt.exceptions import DbtProfileError, DbtProjectError, ParsingError
    from dbt_common.exceptions import CompilationError, DbtValidationError

    return isinstance(error, DbtUsageException | DbtProfileError | DbtProjectError | ParsingError | CompilationError | DbtValidationError)


# Options and settings


def command_named(name: str) -> Any:
    """click's."""
    from dbt.cli.main import cli

    return cli.commands[name]


def flags_of(command: str, arguments: Sequence[str], lenient: bool) -> Any:
    from dbt.cli.flags import Flags

    return Flags(command_named(command).make_context(command, list(arguments), ignore_unknown_options=lenient, allow_extra_args=lenient))


def load_env_file() -> None:
    """From 1.12, dbt reads `.env` as it starts. We read some variables before that, so this comes first."""
    from dbt.cli import main

    if hasattr(main, "load_dotenv"):
        main.load_dotenv(main.find_dotenv(usecwd=True), override=False)


def config_under(flags: Any) -> Any:
    """The rendered profile and dbt_project.yml. dbt's loaders read its flags from a global, which an open session may be using."""
    from dbt.config.runtime import RuntimeConfig
    from dbt.flags import get_flags, set_flags

    before = get_flags()
    set_flags(flags)
    try:
        return RuntimeConfig.from_args(get_flags())
    finally:
        set_flags(before)


def read_environment() -> None:
    from dbt_common.context import set_invocation_context

    set_invocation_context(os.environ)


# Adapters and Jinja


def adapter_of(manifest: Any) -> Any:
    """The adapter that the last dbt command made."""
    from dbt.adapters.factory import get_adapter_by_type

    return get_adapter_by_type(manifest.metadata.adapter_type)


def macro_context(macro: Any, config: Any, manifest: Any) -> Any:
    from dbt.context.providers import generate_runtime_macro_context

    return generate_runtime_macro_context(macro, config, manifest, macro.package_name)


def model_context(node: Any, config: Any, manifest: Any) -> Any:
    from dbt.context.providers import generate_runtime_model_context

    return generate_runtime_model_context(node, config, manifest)


def compiled_sql(node: Any, config: Any, manifest: Any) -> str:
    from dbt.compilation import Compiler

    return str(Compiler(config).compile_node(node, manifest, {}, write=False).compiled_code)


# Parsing


@contextmanager
def ignoring_in_parse_cache(names: Collection[str]) -> Iterator[set[str]]:
    """Meanwhile a parse cache is valid whatever these vars are. Gives those of them that the parse reads."""
    from dbt.context.base import Var
    from dbt.context.configured import ConfiguredVar
    from dbt.parser.manifest import ManifestLoader

    read: set[str] = set()
    state_check = ManifestLoader.build_manifest_state_check

    def noting(method: Callable[..., Any]) -> Callable[..., Any]:
        def noted(var: Any, var_name: str, *rest: Any, **named: Any) -> Any:
            read.update(name for name in names if name == var_name)
            return method(var, var_name, *rest, **named)

        return noted

    def state_check_without(loader: Any) -> Any:
        others = {name: value for name, value in loader.root_project.cli_vars.items() if name not in names}
        with patch.object(loader.root_project, "cli_vars", others):
            return state_check(loader)

    with (
        patch.object(Var, "has_var", noting(Var.has_var)),
        patch.object(ConfiguredVar, "__call__", noting(ConfiguredVar.__call__)),
        patch.object(ManifestLoader, "build_manifest_state_check", state_check_without),
    ):
        yield read


def renew_metadata(manifest: Any) -> None:
    """Call it once an invocation has begun. The manifest that it writes then names it, and not the parse."""
    fresh = type(manifest.metadata)()
    for name in ("invocation_id", "invocation_started_at", "generated_at"):
        setattr(manifest.metadata, name, getattr(fresh, name))


def load_once(macro: Any) -> Any:
    """dbt makes a Jinja module for every call of a macro."""
    macro.get_macro = cache(macro.get_macro)
    return macro
