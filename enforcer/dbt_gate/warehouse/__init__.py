"""All that differs between warehouses, on the Python side. An adapter's engine is the module of the same name."""

from importlib import import_module
from importlib.util import find_spec
from typing import Any

from dbt_gate.warehouse.base import Engine


def engine_class(adapter: Any) -> type[Engine]:
    name = f"{__name__}.{adapter.type()}"
    engine: type[Engine] = import_module(name).ENGINE if find_spec(name) else Engine
    return engine
