"""Names of things in the warehouse."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Table:
    database: str | None
    schema: str
    name: str
    sql: str

    def __str__(self) -> str:
        return self.sql

    @property
    def label(self) -> str:
        return f"{self.schema}.{self.name}"


@dataclass(frozen=True)
class Occupant:
    """What has a table's name."""

    #: `table`, `view`, `materialized view`, or None if nothing has.
    kind: str | None
    seal: str | None


@dataclass(frozen=True)
class Column:
    """As the package's `columns_of` gives it."""

    name: str
    sql: str
    type: str
    kind: str

    def of(self, alias: str) -> "Column":
        return replace(self, sql=f"{alias}.{self.sql}")


@dataclass(frozen=True)
class Index:
    #: SQL, as in dbt's `indexes` config.
    columns: tuple[str, ...]
    unique: bool = False
    method: str | None = None
    #: Ours, for speed and as a last latch, and not one that the model asks for.
    implied: bool = False
    #: The table may hold rows that were adopted, or published under another grain, and that repeat the key.
    over_history: bool = False

    def name_on(self, table: Table) -> str:
        """A name that changes with the definition, so that comparing names is enough."""
        definition = json.dumps([table.name, self.columns, self.unique, self.method, self.implied])
        return f"dbt_gate_{hashlib.sha256(definition.encode()).hexdigest()[:24]}"


def column_list(columns: Iterable[Column]) -> str:
    return ", ".join(column.sql for column in columns)


def only(columns: Iterable[Column], names: Iterable[str | None]) -> list[Column]:
    wanted = set(names)
    return [column for column in columns if column.name in wanted]


def without(columns: Iterable[Column], names: Iterable[str]) -> list[Column]:
    unwanted = set(names)
    return [column for column in columns if column.name not in unwanted]


def names_of(columns: Iterable[Column]) -> list[str]:
    return [column.name for column in columns]
