"""Names of things in the warehouse."""

import hashlib
import json
from collections.abc import Iterable, Sequence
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
class View:
    """A view that readers use, and the statement that makes or replaces it."""

    table: Table
    statement: str


@dataclass(frozen=True)
class ExistingRelation:
    """What has a table's name."""

    #: `table`, `view`, `materialized view`, or None if nothing has.
    kind: str | None
    seal: str | None
    #: Whether row-level security keeps rows of it from us.
    hides_rows: bool = False


@dataclass(frozen=True)
class Column:
    """As the package's `columns_of` gives it."""

    name: str
    sql: str
    type: str
    kind: str
    #: SQL for one that is not the default. Only `collated_columns_of` looks for it.
    collation: str | None = None

    @property
    def collated_type(self) -> str:
        return f"{self.type} collate {self.collation}" if self.collation else self.type

    def of(self, alias: str) -> "Column":
        return replace(self, sql=f"{alias}.{self.sql}")


@dataclass(frozen=True)
class Index:
    #: SQL, as in dbt's `indexes` config.
    columns: tuple[str, ...]
    unique: bool = False
    method: str | None = None
    #: Ours, for speed and as a last check, and not one that the model asks for.
    implied: bool = False
    #: The table may hold rows that were adopted, or published under another grain, and that repeat the key.
    over_history: bool = False

    def name_on(self, table: Table) -> str:
        """A name that changes with the definition, so that comparing names is enough."""
        definition = json.dumps([table.name, self.columns, self.unique, self.method, self.implied])
        return f"dbt_gate_{hashlib.sha256(definition.encode()).hexdigest()[:24]}"


@dataclass(frozen=True)
class Constraint:
    #: `not null`, `check`, `unique`, `primary key` or `foreign key`.
    kind: str
    columns: tuple[str, ...]
    #: As it follows `alter table ... add`. Empty for `not null`.
    sql: str = ""

    @property
    def is_key(self) -> bool:
        return self.kind in ("unique", "primary key")

    def is_like(self, other: "Constraint") -> bool:
        """A contract spells a foreign key otherwise than the database does."""
        return self == other or (self.kind == other.kind == "foreign key" and self.columns == other.columns)


@dataclass(frozen=True)
class ForeignKey:
    """Another table's reference to the rows of a published one."""

    #: The other table, as SQL and as `schema.name`.
    table: str
    label: str
    columns: Sequence[str]
    #: The published table's columns, in the same order.
    referred: Sequence[str]
    #: Whether we can see all rows of the other table.
    readable: bool
    #: Whether it does nothing but refuse, and only at the commit, or is a post-hook's to make again.
    deferred: bool


def column_list(columns: Iterable[Column]) -> str:
    return ", ".join(column.sql for column in columns)


def definitions_of(columns: Iterable[Column]) -> str:
    """As `create table` lists them."""
    return ", ".join(f"{column.sql} {column.collated_type}" for column in columns)


def only(columns: Iterable[Column], names: Iterable[str | None]) -> list[Column]:
    wanted = set(names)
    return [column for column in columns if column.name in wanted]


def without(columns: Iterable[Column], names: Iterable[str]) -> list[Column]:
    unwanted = set(names)
    return [column for column in columns if column.name not in unwanted]


def names_of(columns: Iterable[Column]) -> list[str]:
    return [column.name for column in columns]
