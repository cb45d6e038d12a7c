"""What engines share that can change several tables, and their columns, in one transaction."""

import hashlib
import json
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any

from dbt_gate.errors import DatabaseError
from dbt_gate.facts.tables import Column, Table
from dbt_gate.warehouse.base import Engine, Row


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


class TransactionalEngine(Engine, ABC):
    strategy = "in_place"
    begin = "begin"

    def fetch(self, sql: str) -> list[Row]:
        # The driver's own cursor: dbt would log each statement, and a repair's values are in them.
        self.cursor = self.handle.cursor()
        self.cursor.execute(sql)
        return list(self.cursor.fetchall()) if self.cursor.description else []

    def records(self, select: str, limit: int) -> list[dict[str, Any]]:
        rows = self.rows(f"{select}\nlimit {limit}")
        return [dict(zip((column[0] for column in self.cursor.description), row, strict=True)) for row in rows]

    @contextmanager
    def transaction(self, keep: bool = True) -> Iterator[None]:
        self.scratch_tables: list[str] = []
        self.run(self.begin)
        try:
            yield
            for name in self.scratch_tables:
                self.run(f"drop table {name}")
            self.run("commit" if keep else "rollback")
        except BaseException:
            with suppress(DatabaseError):
                self.run("rollback")
            raise

    def text_literal(self, text: str) -> str:
        return "'" + text.replace("'", "''") + "'"

    def time_literal(self, time: datetime) -> str:
        return f"cast('{time.isoformat()}' as timestamptz)"

    @cached_property
    def types(self) -> Mapping[str, str]:
        return {"text": "text", "integer": "bigint", "float": "double precision", "time": "timestamptz", "date": "date"}

    @contextmanager
    def deleting(self, table: Table, alias: str, where: str) -> Iterator[None]:
        """Delete the rows that meet a condition now, by the end of a block that may change the table's columns."""
        self.run(f"delete from {table} as {alias} where {where}")
        yield

    def add_column(self, table: Table, column: Column) -> None:
        self.run(f"alter table {table} add column {column.sql} {column.type}")

    def drop_column(self, table: Table, column: Column) -> None:
        self.run(f"alter table {table} drop column {column.sql}")

    @abstractmethod
    def retype_column(self, table: Table, column: Column) -> None:
        """Give the column of this name this type."""

    @abstractmethod
    def prepare_to_alter(self, table: Table) -> None:
        """Called before a published table's columns change."""

    @abstractmethod
    def create_owned(self, table: Table, columns: Sequence[Column], mark: str) -> None:
        """Create a table that carries `mark` where a dump and restore keeps it, and a table of the same name would not."""

    @abstractmethod
    def set_mark(self, table: Table, mark: str) -> None: ...

    @abstractmethod
    def mark_on(self, table: Table) -> str | None: ...

    @abstractmethod
    def sync_indexes(self, table: Table, indexes: Sequence[Index], create: bool) -> None:
        """Drop the indexes that we made and no longer want and, if `create`, make the missing ones."""

    def sync_grants(self, table: Table, grants: Mapping[str, Sequence[str]], before: Mapping[str, Sequence[str]]) -> None:
        """Give `grants`, and take back those of `before` that are gone. Grants made by hand stay."""

    def refresh_statistics(self, table: Table) -> None:
        """Called when a table has grown by much."""
