"""Names of things in the warehouse."""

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
class Column:
    """As the package's `columns_of` gives it."""

    name: str
    sql: str
    type: str
    kind: str

    def of(self, alias: str) -> "Column":
        return replace(self, sql=f"{alias}.{self.sql}")


def column_list(columns: Iterable[Column]) -> str:
    return ", ".join(column.sql for column in columns)


def only(columns: Iterable[Column], names: Iterable[str]) -> list[Column]:
    wanted = set(names)
    return [column for column in columns if column.name in wanted]


def without(columns: Iterable[Column], names: Iterable[str]) -> list[Column]:
    unwanted = set(names)
    return [column for column in columns if column.name not in unwanted]


def names_of(columns: Iterable[Column]) -> list[str]:
    return [column.name for column in columns]
