"""All that differs between warehouses, on the Python side. An adapter's engine is the module of the same name."""

from importlib import import_module
from importlib.util import find_spec

from dbt_gate.warehouse.base import Engine


def has_module(engine_name: str) -> bool:
    return find_spec(f"{__name__}.{engine_name}") is not None


def engine_class(engine_name: str) -> type[Engine]:
    engine: type[Engine] = import_module(f"{__name__}.{engine_name}").ENGINE if has_module(engine_name) else Engine
    return engine
