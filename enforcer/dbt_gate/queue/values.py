"""Turn what an owner typed into SQL values, or say why it is not one of the column's."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from datetime import date
from decimal import Decimal

from dbt_gate.errors import GateError, unknown
from dbt_gate.facts.tables import Column, names_of
from dbt_gate.facts.window import moment
from dbt_gate.warehouse.transactional import TransactionalEngine

EXAMPLES = {
    "date": " Write it like 2026-03-02.",
    "timestamp": " Write it like 2026-03-02T10:30:00.",
    "decimal": " Write it like 1234.5.",
}


def typed_values(engine: TransactionalEngine, columns: Sequence[Column], values: Mapping[str, str | None]) -> dict[str, str]:
    typed = {}
    for name, text in values.items():
        found = [column for column in columns if column.name == name] or [c for c in columns if c.name.lower() == name.lower()]
        if not found:
            raise unknown("column", name, names_of(columns))
        column = found[0]
        spelt = {} if text is None else fitting(engine, column, [text])
        if text is not None and text not in spelt:
            raise GateError(f"The value for `{column.name}` {misfit(column)} Nothing was changed.")
        typed[column.name] = f"cast({engine.literal(None if text is None else spelt[text])} as {column.type})"
    return typed


def misfit(column: Column) -> str:
    return f"does not fit its type, {column.type}.{EXAMPLES.get(column.kind.removesuffix('tz'), '')}"


def fitting(engine: TransactionalEngine, column: Column, texts: Collection[str]) -> dict[str, str]:
    """Those of the texts that are values of the column, each with the spelling to cast.

    A cast would quietly round 1.5 to a whole number, cut long text, or guess the month of 01/02/2026. None of these is let through.
    """
    spelt = {}
    for text in texts:
        with suppress(ValueError):
            spelt[text] = _spelling(column, text)
    castable = set(spelt.values())
    if castable:
        castable -= set(engine.unfit_texts(_listed(engine, castable), column))
    if not castable:
        return {}
    stored = dict(engine.rows(f"select value, cast(cast(value as {column.type}) as text) from ({_listed(engine, castable)}) as texts"))
    return {text: value for text, value in spelt.items() if value in castable and _survives(column, value, stored[value])}


def _spelling(column: Column, text: str) -> str:
    if "\0" in text:
        raise ValueError
    if column.kind == "date":
        return date.fromisoformat(text.strip()).isoformat()
    if column.kind in ("timestamp", "timestamptz"):
        return moment(text.strip()).isoformat()
    return text


def _listed(engine: TransactionalEngine, texts: Collection[str]) -> str:
    return f"select value from (values {', '.join(f'({engine.literal(text)})' for text in texts)}) as listed (value)"


def _survives(column: Column, text: str, stored: str) -> bool:
    if column.kind in ("integer", "decimal"):
        try:
            return Decimal(stored) == Decimal(text)
        except ArithmeticError:
            return False
    return column.kind != "text" or stored.rstrip() == text.rstrip()
