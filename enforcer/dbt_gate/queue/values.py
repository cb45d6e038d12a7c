"""Turn what an owner typed into SQL values, or say why it is not one of the column's."""

from collections.abc import Mapping, Sequence
from datetime import date
from decimal import Decimal

from dbt_gate.errors import DatabaseError, GateError, unknown
from dbt_gate.facts.tables import Column, names_of
from dbt_gate.facts.window import moment
from dbt_gate.warehouse.base import Engine

EXAMPLES = {
    "date": " Write it like 2026-03-02.",
    "timestamp": " Write it like 2026-03-02T10:30:00.",
    "decimal": " Write it like 1234.5.",
}


def typed_values(engine: Engine, columns: Sequence[Column], values: Mapping[str, str | None]) -> dict[str, str]:
    typed = {}
    for name, text in values.items():
        found = [column for column in columns if column.name == name] or [c for c in columns if c.name.lower() == name.lower()]
        if not found:
            raise unknown("column", name, names_of(columns))
        typed[found[0].name] = typed_value(engine, found[0], text)
    return typed


def typed_value(engine: Engine, column: Column, text: str | None) -> str:
    """A cast would quietly round 1.5 to a whole number, cut long text, or guess the month of 01/02/2026. None of these is let through."""
    if text is None:
        return f"cast(null as {column.type})"
    try:
        value = text
        if column.kind == "date":
            value = date.fromisoformat(text.strip()).isoformat()
        elif column.kind in ("timestamp", "timestamptz"):
            value = moment(text.strip()).isoformat()
        sql = f"cast({engine.literal(value)} as {column.type})"
        ((stored,),) = engine.rows(f"select cast({sql} as text)")
        if column.kind in ("integer", "decimal") and Decimal(stored) != Decimal(text):
            raise ValueError
        if column.kind == "text" and stored.rstrip() != text.rstrip():
            raise ValueError
    except (ValueError, ArithmeticError, DatabaseError):
        example = EXAMPLES.get(column.kind.removesuffix("tz"), "")
        raise GateError(f"The value for `{column.name}` does not fit its type, {column.type}.{example} Nothing was changed.") from None
    return sql
