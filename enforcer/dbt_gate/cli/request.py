"""The options that `build` and `enforce` share."""

from functools import wraps
from typing import Any

import click

from dbt_gate import gate
from dbt_gate.cli import options
from dbt_gate.cli.reporting import CI_FORMATS, progress


def with_request(function: options.Function) -> options.Function:
    """The options of `build` and `enforce`, passed on as `request`."""

    @wraps(function)
    def command(**given: Any) -> Any:
        values = {name: given.pop(name) for name in ("location", "policy", "only", "results", "lock_timeout", "alerts")}
        return function(request=gate.Request(**values, progress=progress, warn=progress), **given)

    return options.stack(
        command,
        click.option("--product", "only", multiple=True, help="Decide this product alone. Repeatable."),
        options.results,
        options.with_policy,
        options.alerts,
        options.formats(*CI_FORMATS),
        options.located,
    )
