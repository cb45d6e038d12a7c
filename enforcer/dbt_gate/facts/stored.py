"""Stored JSON becomes a typed value here, or a refusal."""

from functools import cache
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from dbt_gate.errors import GateError
from dbt_gate.facts import Json

#: The layout of everything stored. The dbt package has the same number in its `versions` macro.
FORMAT = 3

Value = TypeVar("Value")


def decoded(kind: type[Value], stored: str | Json, place: str) -> Value:
    """`stored` is JSON text or what it holds. The refusal names a field and never its value."""
    reader = _reader_of(kind)  # type: ignore[arg-type]
    try:
        value: Value = reader.validate_json(stored) if isinstance(stored, str) else reader.validate_python(stored)
    except ValidationError as error:
        field = ".".join(map(str, error.errors()[0]["loc"])) or "its JSON"
        raise GateError(f"{place} is damaged: `{field}` is not what dbt_gate stores. Nothing was changed.") from None
    return value


def refuse_newer(stored: int, place: str) -> None:
    if stored > FORMAT:
        raise GateError(f"{place} is in format {stored}, and this dbt-gate knows format {FORMAT}. Nothing was changed. Upgrade dbt-gate.")


@cache
def _reader_of(kind: type) -> TypeAdapter[Any]:
    return TypeAdapter(kind)
