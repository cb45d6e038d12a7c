"""A data quality gate for dbt. `dbt_gate.api` runs it from Python.

dbt imports every installed module named dbt_* on each start, so nothing is imported here until it is asked for.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dbt_gate import api
    from dbt_gate.facts.verdict import Decision, Finding, Outcome, Verdict

__all__ = ["Decision", "Finding", "Outcome", "Verdict", "api"]


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return import_module(f"{__name__}.api") if name == "api" else getattr(import_module(f"{__name__}.facts.verdict"), name)
