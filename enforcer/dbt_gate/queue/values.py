"""Turn what an owner typed into SQL values, or say why it is not one of the column's."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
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
    "integer": " Write a whole number in its range.",
    "boolean": " Write true or false.",
}


@dataclass(frozen=True)
class Value:
    #: The text to cast to the column's type.
    spelling: str
    #: As `shown_text` gives it once it is stored.
    shown: str


def shown_text(engine: TransactionalEngine, column: Column) -> str:
    """SQL for the column of a row called `shown`, as text that is the same for every spelling of one value."""
    text = engine.dialect.canonical_text(column, "shown")
    return f"replace({text}, 'T', ' ')" if column.kind.startswith("timestamp") else text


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
        typed[column.name] = f"cast({engine.literal(None if text is None else spelt[text].spelling)} as {column.type})"
    return typed


def misfit(column: Column) -> str:
    return f"does not fit its type, {column.type}.{EXAMPLES.get(column.kind.removesuffix('tz'), '')}"


def fitting(engine: TransactionalEngine, column: Column, texts: Collection[str]) -> dict[str, Value]:
    """Those of the texts that are values of the column.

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
    typed = f"select value, cast(value as {column.type}) as _gate_typed from ({_listed(engine, castable)}) as texts"
    stored = dict(engine.rows(f"select value, {shown_text(engine, replace(column, sql='_gate_typed'))} from ({typed}) as shown"))
    return {
        text: Value(value, stored[value]) for text, value in spelt.items() if value in stored and _survives(column, value, stored[value])
    }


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
