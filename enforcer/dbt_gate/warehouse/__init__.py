"""All that differs between warehouses, on the Python side. An adapter's engine is the module of the same name."""

from importlib import import_module
from importlib.util import find_spec

from dbt_gate.warehouse.base import Engine


def engine_class(engine_name: str) -> type[Engine]:
    name = f"{__name__}.{engine_name}"
    engine: type[Engine] = import_module(name).ENGINE if find_spec(name) else Engine
    return engine
