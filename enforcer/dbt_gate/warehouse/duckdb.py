"""DuckDB. Its file has one writer at a time, so it needs no locks."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress

from dbt_gate.dbt.connection import Connection
from dbt_gate.errors import DatabaseError, GateError
from dbt_gate.facts.tables import Column, Index, Table, View, column_list, names_of
from dbt_gate.warehouse.attached import AttachedDatabases
from dbt_gate.warehouse.transactional import HOOK_MADE, views_naming

SEAL = re.compile(r", CHECK\(\('(dbt_gate_\w+)' IS NOT NULL\)\)")


class DuckDB(AttachedDatabases):
    def prepare(self) -> None:
        [(self._profiles_zone,)] = self.rows("select current_setting('TimeZone')")
        super().prepare()

    @contextmanager
    def with_profiles_settings(self) -> Iterator[None]:
        self.run(f"set session TimeZone = {self.literal(self._profiles_zone)}")
        try:
            yield
        except GateError:
            # A failed transaction takes no other statement.
            with suppress(DatabaseError):
                self.run("rollback")
            raise
        finally:
            self.run(self.dialect.set_text_settings())

    @staticmethod
    def release(connection: Connection) -> None:
        """dbt-duckdb keeps the file open until exit, and prints a traceback if it still is then."""
        connection.close()
        connection.close_file()

    def where_is(self, table: Table, name_column: str | None = "table_name") -> str:
        parts = {"database_name": self.catalog_of(table), "schema_name": table.schema, name_column: table.name}
        return " and ".join(f"lower({column}) = lower({self.literal(value)})" for column, value in parts.items() if column)

    def existing(self, tables: Iterable[Table]) -> set[Table]:
        by_name = {f"{self.catalog_of(table)}.{table.schema}.{table.name}".lower(): table for table in tables}
        found = self.rows(f"""
            select lower(concat_ws('.', table_catalog, table_schema, table_name)) as name
            from system.information_schema.tables
            where name in ({self.literals(by_name)})""")
        return {by_name[name] for (name,) in found}

    def has_schema(self, table: Table) -> bool:
        return self.count(f"duckdb_schemas() where {self.where_is(table, None)}") > 0

    def ensure_schema(self, table: Table) -> None:
        if not self.has_schema(table):
            self.write(table, f"create schema if not exists {self.schema_sql(table)}")

    def unmatched(self, rows: str, others: str, match: str) -> str:
        """A subquery that names a column twice takes three times as long."""
        return f"select * from {rows} anti join {others} on {match}"

    def views_on(self, table: Table, dropped: Sequence[str], retyped: Sequence[str], ours: Sequence[Table]) -> list[str]:
        """A view is only text here. It follows a retype and a `*`, and breaks at its next read if it names a column that is gone."""
        views = self.rows("select schema_name || '.' || view_name, sql from duckdb_views() where not internal order by 1")
        return views_naming(views, table, dropped, ours)

    def prepare_to_alter(self, table: Table) -> None:
        """No column can be dropped or retyped while the table has an index."""
        self.sync_indexes(table, [], create=False)

    @contextmanager
    def deleting(self, table: Table, alias: str, where: str) -> Iterator[None]:
        """DuckDB 1 cannot commit a change of columns that follows a delete. So the rows go last, unless a column hides their ids."""
        if "rowid" in map(str.lower, names_of(self.dialect.columns_of(table))):
            with super().deleting(table, alias, where):
                yield
            return
        with self.snapshot(table, f"select {alias}.rowid as id from {table} as {alias} where {where}") as ids:
            yield
            self.delete(table, f"rowid in (select id from {ids})")

    def add_column(self, table: Table, column: Column) -> None:
        for old in self.dialect.columns_of(table):
            if old.name.lower() == column.name.lower():
                raise GateError(f"{table.label} has `{old.name}`, and DuckDB cannot tell `{column.name}` from it. Keep the old spelling.")
        super().add_column(table, column)

    def retype_column(self, table: Table, column: Column) -> None:
        """Rows that are about to be deleted need not fit the type. A guard has made sure that the others do."""
        self.run(f"alter table {table} alter column {column.sql} type {column.type} using try_cast({column.sql} as {column.type})")

    def set_seal(self, table: Table, seal: str) -> None:
        """A check cannot be added later, so the table is made again. Views find it by name."""
        self._make_again(table, table, seal)

    @contextmanager
    def sealing(self, table: Table, seal: str) -> Iterator[None]:
        self.set_seal(table, seal)
        yield

    @contextmanager
    def vacating(self, table: Table) -> Iterator[None]:
        self.write(table, f"drop {self.dialect.relation_at(table).kind} {table}")
        yield

    def move(self, table: Table, destination: Table) -> None:
        self.ensure_schema(destination)
        self._make_again(table, destination)
        self.replace_view(table, f"select * from {destination}")

    def reorder_columns(self, table: Table, order: Sequence[Column]) -> None:
        self._make_again(table, table, order=order)

    def _make_again(
        self, table: Table, destination: Table, seal: str | None = None, order: Sequence[Column] = (), keys: bool = True
    ) -> None:
        """With its rows, indexes and comments, its constraints if `keys`, and its own seal unless another is given."""
        where = self.where_is(table)
        with self.as_planned(table):
            ((definition, comment),) = self.rows(f"select sql, comment from duckdb_tables() where {where}")
            columns = self.dialect.collated_columns_of(table)
            indexes = self.rows(f"select index_name, is_unique, sql, comment from duckdb_indexes() where {where}")
            comments = self.rows(f"select column_name, comment from duckdb_columns() where {where} and comment is not null")
        entries = _entries_of(SEAL.sub("", _in_brackets(definition)))
        defined = dict(zip(names_of(columns), entries if keys else [f"{each.sql} {each.collated_type}" for each in columns], strict=False))
        layout = [*(defined[name] for name in names_of(order or columns)), *(entries[len(columns) :] if keys else ())]
        layout += [f"check ('{each}' is not null)" for each in (SEAL.findall(definition) if seal is None else [seal]) if each]

        with self.snapshot(destination, f"select {column_list(order or columns)} from {table}") as rows:
            self.write(destination, f"drop table if exists {destination}")
            self.write(destination, f"create table {destination} ({', '.join(layout)})")
            self.write(destination, f"insert into {destination} select * from {rows}")
        # An index keeps its name, which a move within one schema has to free first.
        if destination != table:
            self.drop_published(table)
        then = self.write if destination == table else self.ddl_after
        for name, unique, sql, text in indexes:
            index = self.dialect.call("quoted", name)
            then(destination, f"create {'unique ' if unique else ''}index if not exists {index} on {destination} ({_in_brackets(sql)})")
            if text:
                then(destination, f"comment on index {self.schema_sql(destination)}.{index} is {self.literal(text)}")
        if comment:
            self.write(destination, f"comment on table {destination} is {self.literal(comment)}")
        for name, text in comments:
            self.write(destination, f"comment on column {destination}.{self.dialect.call('quoted', name)} is {self.literal(text)}")

    def sync_indexes(self, table: Table, indexes: Sequence[Index], create: bool) -> None:
        """Only the model's own indexes are made: scans need none, and an index slows every insert."""
        wanted = {index.name_on(table): index for index in indexes if not index.implied}
        listed = self.rows(f"select index_name from duckdb_indexes() where {self.where_is(table)}")
        present = {name for (name,) in listed if name.startswith("dbt_gate_")}
        for name in present - wanted.keys():
            self.write(table, f"drop index if exists {self.schema_sql(table)}.{name}")
        for name, index in wanted.items() if create else ():
            self.write(
                table, f"create {'unique ' if index.unique else ''}index if not exists {name} on {table} ({', '.join(index.columns)})"
            )

    def view_at(self, table: Table) -> View | None:
        """DuckDB prints a view's name without its database."""
        ((sql,),) = self.rows(f"select sql from duckdb_views() where {self.where_is(table, 'view_name')}")
        query = re.split(r'^(?:"[^"]*"|[^"])*? AS ', sql, maxsplit=1)[-1]
        return View(table, f"create or replace view {table} as {query}")

    def _indexes_of(self, table: Table) -> dict[str, str | None]:
        """The indexes that are not ours, each with its comment."""
        listed = self.rows(f"select index_name, comment from duckdb_indexes() where {self.where_is(table)}")
        return {
            f"{self.schema_sql(table)}.{self.dialect.call('quoted', name)}": text
            for name, text in listed
            if not name.startswith("dbt_gate_")
        }

    @contextmanager
    def marking_hook_made(self, table: Table) -> Iterator[None]:
        before = self._indexes_of(table)
        yield
        for index in self._indexes_of(table).keys() - before.keys():
            self.run(f"comment on index {index} is {self.literal(HOOK_MADE)}")

    def drop_hook_made(self, tables: Sequence[Table], taken_over: Sequence[Table]) -> None:
        """A key can be neither marked nor dropped, so a table that has one is made again without."""
        for table in (*tables, *taken_over):
            for index, comment in self._indexes_of(table).items():
                if comment == HOOK_MADE or table in taken_over:
                    self.write(table, f"drop index {index}")
            if self.has_rows(f"duckdb_constraints() where {self.where_is(table)} and constraint_type in ('PRIMARY KEY', 'UNIQUE')"):
                self._make_again(table, table, keys=False)


def _entries_of(definitions: str) -> list[str]:
    """The columns of a `create table`, and then its constraints."""
    entries, depth = [""], 0
    for piece in re.findall(r"""'[^']*'|"[^"]*"|.""", definitions, re.DOTALL):
        depth += (piece in ("(", "[", "{")) - (piece in (")", "]", "}"))
        if piece == "," and not depth:
            entries.append("")
        else:
            entries[-1] += piece
    return entries


def _in_brackets(definition: str) -> str:
    """The list of a `create table` or `create index`, as DuckDB prints one."""
    head = re.match(r'(?:"[^"]*"|[^("])*\(', definition)
    assert head
    return definition[head.end() : definition.rindex(")")]


ENGINE = DuckDB
