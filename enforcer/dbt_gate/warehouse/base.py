"""What all engines start from: dbt's adapter and standard SQL. By itself it only serves a selftest of an adapter that has no module."""

import json
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import date, datetime, timedelta
from functools import cached_property
from typing import Any

from dbt_gate.dbt.connection import Connection, Row
from dbt_gate.dbt.dialect import Dialect
from dbt_gate.dbt.safe_errors import safe_error_text
from dbt_gate.errors import DatabaseError, GateError
from dbt_gate.facts.product import Product
from dbt_gate.facts.tables import Column, ForeignKey, Index, Table, View, column_list, definitions_of
from dbt_gate.facts.window import moment

#: Planning a union takes longer for each table, the more it has.
MOST_IN_A_UNION = 100


class Engine:
    def __init__(self, connection: Connection, dialect: Dialect, lock_timeout: timedelta) -> None:
        self.connection = connection
        self.dialect = dialect
        self.lock_timeout = lock_timeout

    @property
    def name(self) -> str:
        return self.connection.engine_name

    @property
    def strategy(self) -> str:
        """The way of publishing that suits it. A subclass names one."""
        raise GateError(f"Nothing can be published without the module warehouse/{self.name}.py.")

    # Connection

    @contextmanager
    def connected(self) -> Iterator[None]:
        try:
            with self.connection.opened("dbt_gate") as self.handle:
                self.prepare()
                yield
        finally:
            self.release(self.connection)

    def prepare(self) -> None:
        """Settings for a new connection."""

    @staticmethod
    def release(connection: Connection) -> None:
        """Let go of whatever the adapter holds between dbt commands."""
        connection.close()

    def rows(self, sql: str) -> list[Row]:
        try:
            return self.fetch(sql)
        except Exception as error:
            raise DatabaseError(self.kind_of(error)) from None

    def fetch(self, sql: str) -> list[Row]:
        """Give the rows, and leave the names of their columns in `column_names`."""
        self.column_names, rows = self.connection.execute(sql, fetch=sql.lstrip().startswith(("select", "with")))
        return rows

    def kind_of(self, error: Exception) -> str:
        """A sentence about a database error that takes none of its text, unless that can quote no row."""
        if text := safe_error_text(str(error)):
            return f"The database refused a statement: {text}."
        return f"The database refused a statement ({type(error).__name__})."

    def run(self, sql: str) -> None:
        self.rows(sql)

    def records(self, select: str, limit: int) -> list[dict[str, Any]]:
        """The first rows of a query, by column name, to show to someone who asked for them."""
        rows = self.rows(f"{select}\nlimit {limit}")
        return [dict(zip(self.column_names, row, strict=True)) for row in rows]

    def count(self, rows: Table | str) -> int:
        """`rows` is whatever can follow `from`."""
        return int(self.rows(f"select count(*) from {rows}")[0][0])

    def rows_of_each(self, tables: Iterable[Table], columns: str) -> list[Row]:
        """Select the same from many tables, in few queries. Each row begins with its table."""
        listed = sorted(tables, key=str)
        selects = [f"select {place} as place, {columns} from {table}" for place, table in enumerate(listed)]
        unions = [" union all ".join(selects[start : start + MOST_IN_A_UNION]) for start in range(0, len(selects), MOST_IN_A_UNION)]
        return [(listed[int(place)], *row) for union in unions for place, *row in self.rows(union)]

    @contextmanager
    def transaction(self, keep: bool = True) -> Iterator[None]:
        """Commit at the end, unless something was raised or `keep` is false."""
        self.connection.begin()
        try:
            yield
            if keep:
                self.connection.commit()
        finally:
            self.connection.roll_back()

    @contextmanager
    def computing_for(self, product: Product) -> Iterator[None]:
        """Around a publish or a rollback, on an engine where a model can say what it runs on."""
        yield

    def lock_ledger(self, ledger: Table) -> None:
        """Keep other enforcers out until the transaction ends."""

    def refuse_too_large(self, product: str, tables: Sequence[Table], tests: int) -> None:
        """Where one transaction could not publish so many tables, with so many dbt_gate tests."""

    def hold_still(self, tables: Sequence[Table]) -> None:
        """Keep writers off these batches until the transaction ends."""

    def insist_on(self, condition: Callable[[], None]) -> None:
        """Call `condition` last before the commit, on an engine that has one and cannot `hold_still`. It may raise."""

    # Values

    def literal(self, value: object) -> str:
        match value:
            case None:
                return "null"
            case bool():
                return str(value).lower()
            case int() | float():
                return repr(value)
            case datetime():
                return self.time_literal(moment(value))
            case date():
                return f"cast('{value}' as date)"
            case str():
                return self.text_literal(value)
        return self.text_literal(json.dumps(value, default=str))

    def literals(self, values: Iterable[object]) -> str:
        return ", ".join(map(self.literal, values)) or "null"

    def text_literal(self, text: str) -> str:
        return str(self.dialect.call("literal", text))

    def time_literal(self, time: datetime) -> str:
        return f"cast('{time:%Y-%m-%d %H:%M:%S.%f}' as {self.types['time']})"

    @cached_property
    def types(self) -> Mapping[str, str]:
        names = {"text": "string", "integer": "bigint", "float": "float", "time": "timestamp"}
        return {kind: self.dialect.standard_type(name) for kind, name in names.items()} | {"date": "date"}

    # Tables

    def existing(self, tables: Iterable[Table]) -> set[Table]:
        wanted = set(tables)
        schemas = {(table.database, table.schema): table for table in wanted}
        names = {place: self.names_beside(table) for place, table in schemas.items()}
        return {table for table in wanted if table.name.lower() in names[table.database, table.schema]}

    def names_beside(self, table: Table) -> set[str]:
        """The tables and views of the table's schema, in lower case."""
        return self.connection.names_beside(table) if self.has_schema(table) else set()

    def exists(self, table: Table) -> bool:
        return bool(self.existing([table]))

    def ensure_schema(self, table: Table) -> None:
        """Create the table's schema only if it is missing: a role may be allowed to use it and not to create one."""
        if not self.has_schema(table):
            self.run(f"create schema {self.schema_sql(table)}")

    def has_schema(self, table: Table) -> bool:
        return self.connection.has_schema(table)

    def schema_sql(self, table: Table) -> str:
        return self.dialect.schema_of(table)

    def create(self, table: Table, columns: Mapping[str, str], indexes: Sequence[str] = (), payload: Sequence[Column] = ()) -> None:
        """`columns` gives each name a key of `types`, and each of `indexes` lists columns that rows are looked up by."""
        self.ensure_schema(table)
        self.ddl_before(table, f"create table {table} ({definitions_of([*payload, *self.typed(columns)])})")

    def typed(self, columns: Mapping[str, str]) -> list[Column]:
        return [Column(name, name, self.types[kind], kind) for name, kind in columns.items()]

    def comment_as_personal(self, table: Table) -> None:
        self.ddl_before(table, f"comment on table {table} is {self.literal(self.dialect.call('personal_data_notice'))}")

    # Changes. Each says which part of a commit plan it is in. Where one transaction can hold them all, each runs at once.

    def ddl_before(self, table: Table, sql: str) -> None:
        """DDL that the transaction's writes need, and that readers do not mind."""
        self.write(table, sql)

    def write(self, table: Table, sql: str) -> None:
        """A later write sees it. A later query may not, unless the table is one of `working_copies`."""
        self.run(sql)

    def ddl_after(self, table: Table, sql: str) -> None:
        """DDL that may follow the commit. It must do no harm when it runs twice in a row."""
        self.write(table, sql)

    def insert(self, table: Table, rows: Sequence[Mapping[str, object]]) -> None:
        if rows:
            self.write(table, self.insert_sql(table, rows))

    def insert_sql(self, table: Table, rows: Sequence[Mapping[str, object]]) -> str:
        values = ",\n".join(f"({self.literals(row.values())})" for row in rows)
        return f"insert into {table} ({', '.join(rows[0])}) values\n{values}"

    def update(self, table: Table, values: Mapping[str, object], where: str, others: str | None = None) -> None:
        """`values` has SQL for each column. It calls the table `kept`, and can read `others`, which follow `from`."""
        settings = ", ".join(f"{column} = {value}" for column, value in values.items())
        self.write(table, f"update {table} as kept set {settings}{f' from {others}' if others else ''} where {where}")

    def delete(self, table: Table, where: str, alias: str = "kept") -> None:
        self.write(table, f"delete from {table} as {alias} where {where}")

    def replace_rows(self, table: Table, where: str, rows: Sequence[Mapping[str, object]]) -> None:
        self.delete(table, where)
        self.insert(table, rows)

    def drop_table(self, table: Table) -> None:
        self.ddl_after(table, f"drop table if exists {table}")

    # Publishing

    def scratch(self, name: str, select: str) -> str:
        """Keep a query's rows until the transaction ends, and give the name to read them by."""
        raise NotImplementedError

    def unmatched(self, rows: str, others: str, match: str) -> str:
        """A select of those `rows` that meet the condition `match` with none of `others`. Both can follow `from`, and may be long."""
        return f"select * from {rows} where not exists (select 1 from {others} where {match})"

    @contextmanager
    def surveying(self, tables: Sequence[Table]) -> Iterator[None]:
        """Within a transaction, around work on many tables: what the catalog is asked about one, it may answer for all."""
        yield

    def reclaim_space(self, tables: Sequence[Table]) -> None:
        """Outside a transaction, before these tables change: free the room of rows that earlier changes removed."""

    @contextmanager
    def seeking(self) -> Iterator[None]:
        """Within a transaction, around statements that look a batch's keys up in a long table."""
        yield

    def narrowed(self, table: str, batch: Table, key: Sequence[Column]) -> str:
        """While `seeking`: a table with each row that shares `key` with the batch, and maybe others. Both have the key in one type."""
        return table

    def loses_value(self, sql: str, old: Column, new: Column) -> str:
        """SQL: the value does not come back the same from a cast to the new type."""
        return f"try_cast(try_cast({sql} as {new.type}) as {old.type}) is distinct from {sql}"

    def views_on(self, table: Table, dropped: Sequence[str], retyped: Sequence[str], ours: Sequence[Table]) -> list[str]:
        """The views, as `schema.name`, that would stop or break on these changes to its columns. `ours` are left out."""
        return []

    def views_pinning(self, table: Table) -> list[str]:
        """The views on a table that we could not redefine, as we must after replacing it or moving its columns."""
        return []

    def drop_views(self, labels: Sequence[str]) -> None:
        """Clear views that dbt will build again out of the way, where they are in it."""

    def unique_keys(self, table: Table) -> list[tuple[str, ...] | None]:
        """The sets of columns that the table keeps unique, each sorted. None stands for any such rule that covers only some rows."""
        return []

    def in_index_order(self, key: Sequence[Column]) -> str:
        """What follows `order by` to give rows in the order of an index of ours on these columns."""
        return column_list(key)

    def foreign_keys_to(self, table: Table) -> list[ForeignKey]:
        return []

    def drop_view(self, view: Table) -> None:
        self.ddl_after(view, f"drop view if exists {view}")

    def drop_published(self, table: Table) -> None:
        self.drop_table(table)

    def generated_columns(self, table: Table) -> list[str]:
        """The columns that the database computes, and that an insert may not name."""
        return []

    def hand_back(self, table: Table, indexes: Sequence[Index]) -> None:
        """Leave a plain table, without its seal, and with none of our indexes but these."""
        raise NotImplementedError

    def seal_on(self, table: Table) -> str | None:
        return self.dialect.relation_at(table).seal

    def has_rows(self, rows: Table | str) -> bool:
        return bool(self.rows(f"select 1 as found from {rows} limit 1"))

    # Published views

    def put_view(self, view: View, rebuildable: Container[str], later: Sequence[Table] = ()) -> list[str]:
        """In place of whatever has its name. Give the `rebuildable` views on that which had to go. Those that come `later` never do."""
        if self.dialect.relation_at(view.table).kind == "table":
            self.drop_published(view.table)
        self.ensure_schema(view.table)
        self.ddl_after(view.table, view.statement)
        return []

    def view_at(self, table: Table) -> View | None:
        """The view of this name as it is now, where the engine can say how to make it again."""
        return None

    def note_views(self, nodes: Iterable[str]) -> None:
        """Where dbt drops the views on what it builds: note those on these nodes."""

    def has_noted_views(self) -> bool:
        return False

    def restore_views(self) -> None:
        """Put back the noted views that are missing, as far as they compile."""

    def forget_noted_views(self) -> list[str]:
        """Give those that are still missing, as `schema.name`."""
        return []

    # Hooks

    def commits_hooks_with(self, tables: Sequence[Table]) -> bool:
        """Whether any statement can run in the transaction that changes these, and see that change."""
        return False

    def watch_rows(self, table: Table, in_transaction: bool) -> Callable[[], bool]:
        """Give what tells whether the table's rows have changed since."""
        before = self.dialect.sum_of_rows(table)
        return lambda: self.dialect.sum_of_rows(table) != before

    @contextmanager
    def with_profiles_settings(self) -> Iterator[None]:
        """Around a project's own SQL, which must see the time zone that it has under dbt."""
        yield

    @contextmanager
    def marking_hook_made(self, table: Table) -> Iterator[None]:
        """Around a table's post-hooks: mark what they attach to it, so that it can be dropped before they run again."""
        yield

    # Privacy

    def close_gate_schema(self) -> None:
        """Take back the grants that it inherited, if this role may."""

    def heirs_of_gate_schema(self) -> list[str]:
        """The roles that can still use it by inheritance."""
        return []
