"""`gate_status`: for readers, whether each day of each product is published."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime

from dbt_gate.facts.product import Product
from dbt_gate.facts.tables import Table
from dbt_gate.facts.window import DAY, Window, moment, spans
from dbt_gate.warehouse.base import Engine

COLUMNS = {"product": "text", "day": "date", "published_at": "time", "last_decision": "text", "message": "text"}


@dataclass(frozen=True)
class StatusRow:
    #: When the version that readers have was published. None if they have none.
    published_at: datetime | None
    last_decision: str
    message: str


@dataclass(frozen=True)
class StatusUpdate:
    """A product's new rows, for the `gate_status` beside each of its published tables."""

    tables: Sequence[Table]
    product: str
    published_at: Mapping[date | None, datetime | None]
    decision: str
    message: str
    #: Other days: those that readers no longer have, and those that a table had when it was taken over.
    forgotten: Sequence[date] = ()
    found: Mapping[date, datetime] = field(default_factory=dict)

    @property
    def rows(self) -> list[dict[str, object]]:
        values = [(self.product, day, at, self.decision, self.message) for day, at in self.published_at.items()]
        values += [(self.product, day, at, "adopt", "It was in the table before the first publish.") for day, at in self.found.items()]
        return [dict(zip(COLUMNS, row, strict=True)) for row in values]

    def replaced(self, engine: Engine) -> str:
        """SQL: a row of `gate_status` that this update replaces or removes."""
        return on_days(engine, self.product, [*self.published_at, *self.forgotten, *self.found])


def status_tables(engine: Engine, product: Product) -> list[Table]:
    """Even a model with a config mistake has readers, but where they are is unknown until it is mended."""
    schemas = dict.fromkeys((publish.table.database, publish.table.schema) for _, publish in product.published)
    return [engine.dialect.table(database, schema, "gate_status") for database, schema in schemas]


def days_of(window: Window | None) -> list[date | None]:
    return [*window.days] if window else [None]


def on_days(engine: Engine, product: str, days: Sequence[date | None]) -> str:
    parts = [f"day between {engine.literal(span.start)} and {engine.literal(span.end - DAY)}" for span in spans(filter(None, days))]
    if None in days or not parts:
        parts.append("day is null")
    return f"product = {engine.literal(product)} and ({' or '.join(parts)})"


def published_days(engine: Engine, product: str) -> str:
    return f"product = {engine.literal(product)} and published_at is not null"


def read_status(engine: Engine, product: Product) -> dict[date | None, StatusRow]:
    """For `readers.py`, which all else asks."""
    table = next(iter(engine.existing(status_tables(engine, product))), None)
    if table is None:
        return {}
    rows = engine.rows(f"select day, published_at, last_decision, message from {table} where product = {engine.literal(product.name)}")
    return {day: StatusRow(at and moment(at), decision, message) for day, at, decision, message in rows}
