"""All that the enforcer uses of dbt beyond `dbtRunner`. dbt does not promise these, so tests/integration/test_private_api.py tries each."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any
from unittest.mock import patch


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
