"""What engines share that can change several tables, and their columns, in one transaction."""

import re
from abc import ABC, abstractmethod
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from datetime import datetime
from functools import cached_property

from dbt_gate.dbt.connection import Row
from dbt_gate.errors import DatabaseError
from dbt_gate.facts.product import TableConfig
from dbt_gate.facts.tables import Column, Constraint, Index, Table
from dbt_gate.warehouse.base import Engine

#: A column as it will be, and SQL for its value from the row as it is.
Conversion = tuple[Column, str]
#: In the comment of an index or the like. It lasts through a rollback, and reaches those that are made after the commit.
HOOK_MADE = "Made by a dbt post-hook."
#: Up to this many rows, repeating a query costs less than keeping its rows in a scratch table, and takes no locks.
FEW_ROWS = 2000


def views_naming(views: Iterable[tuple[str, str]], table: Table, columns: Sequence[str], ours: Sequence[Table]) -> list[str]:
    """Where a view is only text: the labels of those whose `create view` names the table and one of the columns, but for `ours`."""

    def names(sql: str, name: str) -> bool:
        query = re.split(r"(?i)\sas\b", sql.replace('"', ""), maxsplit=1)[-1]
        return bool(re.search(rf"(?i)(?<!\w){re.escape(name)}(?!\w)", query))

    others = [(view, sql) for view, sql in views if view.lower() not in {each.label.lower() for each in ours}]
    return [view for view, sql in others if names(sql, table.label) and any(names(sql, column) for column in columns)]


class TransactionalEngine(Engine, ABC):
    strategy = "in_place"

    def begin(self) -> None:
        self.run("begin")

    def before_commit(self) -> None:
        """The last chance to refuse."""

    def fetch(self, sql: str) -> list[Row]:
        # The driver's own cursor: dbt would log each statement, and a repair's values are in them.
        cursor = self.handle.cursor()
        cursor.execute(sql)
        self.column_names = [column[0] for column in cursor.description or ()]
        return list(cursor.fetchall()) if self.column_names else []

    @contextmanager
    def transaction(self, keep: bool = True) -> Iterator[None]:
        self.scratch_tables: list[str] = []
        self.begin()
        try:
            yield
            for name in self.scratch_tables:
                self.run(f"drop table {name}")
            self.before_commit()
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
        self.delete(table, where, alias)
        yield

    def working_copies(self, tables: Sequence[Table], present: Container[Table]) -> list[Table]:
        """Names to use for our own tables until the commit, where queries must see earlier writes. Only those `present` exist yet."""
        return list(tables)

    def copy_to_convert(self, table: Table, conversions: Sequence[Conversion]) -> Table:
        """The name to use for a published table while its rows change and its columns are retyped."""
        return table

    def keep_rows(self, table: Table, select: str) -> None:
        """In a new table of our own, which queries can read at once."""
        self.run(f"create table {table} as {select}")

    def tables_beside(self, table: Table) -> list[Table]:
        """The tables of the table's schema, without its views."""
        database, schema = self.literal(table.database), self.literal(table.schema)
        place = f"lower(table_catalog) = lower({database}) and lower(table_schema) = lower({schema})"
        names = self.rows(f"select table_name from information_schema.tables where {place} and table_type = 'BASE TABLE'")
        return [self.dialect.table(table.database, table.schema, name) for (name,) in names]

    def add_column(self, table: Table, column: Column) -> None:
        self.write(table, f"alter table {table} add column {column.sql} {column.collated_type}")

    def drop_column(self, table: Table, column: Column) -> None:
        self.write(table, f"alter table {table} drop column {column.sql}")

    def unfit_texts(self, select: str, column: Column) -> list[str]:
        """The texts, from the one column `value` of `select`, that cannot be cast to the column's type."""
        unfit = f"value is not null and try_cast(value as {column.type}) is null"
        return [text for (text,) in self.rows(f"select distinct value from ({select}) as texts where {unfit}")]

    @abstractmethod
    def retype_column(self, table: Table, column: Column) -> None:
        """Give the column of this name this type, in a table of our own."""

    def prepare_to_convert(self, table: Table, conversions: Sequence[Conversion]) -> None:
        """Called before `convert_columns`, while readers are not yet locked out."""

    def convert_columns(self, table: Table, conversions: Sequence[Conversion]) -> None:
        """Retype columns of a published table."""
        for column, value in conversions:
            self.write(table, f"alter table {table} alter column {column.sql} type {column.collated_type} using {value}")

    @abstractmethod
    def prepare_to_alter(self, table: Table) -> None:
        """Called before a published table's columns change."""

    def create_owned(self, table: Table, columns: Sequence[Column], seal: str, table_config: TableConfig) -> None:
        self.ensure_schema(table)
        self.write(table, self.dialect.create_sealed_sql(table, columns, seal))

    def replace_by_table(self, view: Table, columns: Sequence[Column], rows: str, seal: str, table_config: TableConfig) -> None:
        """Put a table of `rows` in the place of a view."""
        with self.vacating(view):
            self.create_owned(view, columns, seal, table_config)
            self.write(view, f"insert into {view} select * from {rows}")

    def describe_table(self, table: Table, description: str) -> None:
        self.ddl_after(table, f"comment on table {table} is {self.literal(description)}")

    def describe_column(self, table: Table, column: Column, description: str) -> None:
        self.ddl_after(table, f"comment on column {table}.{column.sql} is {self.literal(description)}")

    @abstractmethod
    def set_seal(self, table: Table, seal: str) -> None:
        """In place of any that it has. An empty one leaves none."""

    def hand_back(self, table: Table, indexes: Sequence[Index]) -> None:
        self.sync_indexes(table, indexes, create=False)
        self.set_seal(table, "")

    @abstractmethod
    def sealing(self, table: Table, seal: str) -> AbstractContextManager[None]:
        """Set a table's seal before or after a block that changes its rows, as suits the engine."""

    @abstractmethod
    def vacating(self, table: Table) -> AbstractContextManager[None]:
        """Drop what has this name, around a block that puts a table there. Views on it then read that table, with its grants."""

    @abstractmethod
    def move(self, table: Table, destination: Table) -> None:
        """Give a table another name, and leave a view of it at the old one."""

    @abstractmethod
    def reorder_columns(self, table: Table, order: Sequence[Column]) -> None:
        """Once the table has these columns, and its rows. It loses no view, grant, index or constraint."""

    def detach_view(self, view: Table) -> None:
        """Keep a view, if there is one, from blocking a change to the tables under it. It must then be given a query again."""

    def drop_hook_made(self, tables: Sequence[Table], taken_over: Sequence[Table]) -> None:
        """What `marking_hook_made` has marked on `tables`, and all that could be such on those that are `taken_over`."""

    def replace_view(self, view: Table, select: str) -> list[str]:
        """Give the views on it that had to be dropped, as `schema.name`."""
        self.ddl_after(view, f"create or replace view {view} as {select}")
        return []

    @abstractmethod
    def sync_indexes(self, table: Table, indexes: Sequence[Index], create: bool) -> None:
        """Drop the indexes that we made and no longer want and, if `create`, make the missing ones."""

    def constraints_on(self, table: Table) -> list[Constraint]:
        """On an engine that can add them to a table."""
        return []

    def drop_constraints(self, table: Table, constraints: Sequence[Constraint]) -> None:
        """Drop those that the table has, unless another constraint needs them."""

    def add_constraints(self, table: Table, constraints: Sequence[Constraint]) -> None:
        """Add those that the table lacks, as far as its older rows allow."""

    def sync_grants(self, table: Table, grants: Mapping[str, Sequence[str]], before: Mapping[str, Sequence[str]]) -> None:
        """Give `grants`, and take back those of `before` that are gone. Grants made by hand stay."""

    def sync_storage(self, table: Table, table_config: TableConfig) -> None:
        """Give it the clustering, policy and tags of its model, on an engine that has them."""

    def refresh_statistics(self, table: Table) -> None:
        """Called when a table has grown by much."""
