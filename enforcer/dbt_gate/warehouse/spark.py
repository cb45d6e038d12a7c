"""Apache Spark, on Parquet tables in a Hive metastore."""

import re
import uuid
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime, timezone
from functools import cached_property
from urllib.parse import unquote

from dbt_gate.dbt.connection import Row
from dbt_gate.dbt.invoke import cannot_connect
from dbt_gate.dbt.safe_errors import safe_error_text
from dbt_gate.errors import DatabaseError, GateError
from dbt_gate.facts.tables import Column, Index, Table, column_list, definitions_of
from dbt_gate.warehouse.versioning import PART, VersioningEngine

SEAL = "dbt_gate.mark"
HASH_UP_TO = "spark.sql.adaptive.maxShuffledHashJoinLocalMapThreshold"


class Spark(VersioningEngine):
    def prepare(self) -> None:
        self.last_turn = 0
        self.schemas: set[str] = set()
        # With method `session` the next dbt build of this process shares our settings, so they are left alone.
        self.in_process = self.connection.method == "session"
        try:
            self.run("show databases" if self.in_process else "set time zone 'UTC'")
        except DatabaseError:
            raise GateError(cannot_connect("Spark did not start, or another process has its embedded metastore open")) from None

    @contextmanager
    def with_profiles_settings(self) -> Iterator[None]:
        if not self.in_process:
            self.run("reset spark.sql.session.timeZone")
        try:
            yield
        finally:
            if not self.in_process:
                self.run("set time zone 'UTC'")

    @property
    def may_resend(self) -> bool:
        return not self.in_process

    def fetch(self, sql: str) -> list[Row]:
        # The driver's own cursor: dbt would guess each column's type from its values.
        cursor = self.handle.cursor()
        cursor.execute(sql)
        described = cursor.description or ()
        self.column_names = [column[0] for column in described]
        if not described:
            return []
        # PySpark gives a moment in this machine's zone, and does not say so.
        local = [self.in_process and column[1] == "timestamp" for column in described]
        return [
            tuple(value.astimezone(timezone.utc) if value and is_local else value for value, is_local in zip(row, local, strict=True))
            for row in cursor.fetchall()
        ]

    def kind_of(self, error: Exception) -> str:
        if text := safe_error_text(str(error)):
            return f"Spark refused a statement: {text}."
        state = re.search(r"SQLSTATE: ([0-9A-Z]{5})\b", str(error))
        return f"Spark refused a statement{f': SQLSTATE {state[1]}' if state else ''}. Its own log has the text."

    def lock_ledger(self, ledger: Table) -> None:
        """The last holder may have written to the ledger's own tables. Those kept for one model have `__` in their names."""
        super().lock_ledger(ledger)
        if self.writes:
            if self.lease.turn != self.last_turn + 1:
                self.refresh(self.dialect.gate_table(name) for name in self.names_beside(ledger) if "__" not in name)
            self.last_turn = self.lease.turn

    def existing(self, tables: Iterable[Table]) -> set[Table]:
        """Whoever asks is about to read."""
        found = super().existing(tables)
        self.refresh(found)
        return found

    def refresh(self, tables: Iterable[Table]) -> None:
        """Spark goes by the files that it saw last, whoever has written since."""
        for table in tables:
            # A view whose tables are gone cannot be refreshed, and exists all the same.
            with suppress(DatabaseError):
                self.run(f"refresh table {table}")

    def names_beside(self, table: Table) -> set[str]:
        if not self.has_schema(table):
            return set()
        return {name.lower() for _, name, temporary in self.rows(f"show tables in {self.schema_sql(table)}") if not temporary}

    def has_schema(self, table: Table) -> bool:
        if table.schema.lower() not in self.schemas:
            self.schemas = {name.lower() for (name,) in self.rows("show databases")}
        return table.schema.lower() in self.schemas

    def ensure_schema(self, table: Table) -> None:
        try:
            super().ensure_schema(table)
        except DatabaseError:
            # No lock can be taken before the ledger has a schema, so another enforcer may just have made it.
            if not self.has_schema(table):
                raise

    # Values

    def literal(self, value: object) -> str:
        """A bare 0.5 is a decimal, and would be rounded to fit the others in its column."""
        return f"cast('{value!r}' as double)" if isinstance(value, float) else super().literal(value)

    def time_literal(self, time: datetime) -> str:
        return f"timestamp '{time.isoformat()}'"

    @cached_property
    def types(self) -> Mapping[str, str]:
        return {"text": "string", "integer": "bigint", "float": "double", "time": "timestamp", "date": "date"}

    # Tables. None is made by `create table as`: a kill in the middle of one leaves a folder that blocks its name.

    def create(self, table: Table, columns: Mapping[str, str], indexes: Sequence[str] = (), payload: Sequence[Column] = ()) -> None:
        self.create_parquet(table, [*payload, *self.typed(columns)])

    def create_in_parts(self, table: Table, columns: Sequence[Column], filtered_by: Sequence[Column]) -> None:
        part = Column(PART, PART, "string", "text")
        self.create_parquet(table, [*columns, part], f" partitioned by ({column_list([*filtered_by, part])})")

    def create_parquet(self, table: Table, columns: Sequence[Column], layout: str = "") -> None:
        self.ensure_schema(table)
        self.run(f"create table {table} ({definitions_of(columns)}) using parquet{layout}")

    def insert(self, table: Table, rows: Sequence[Mapping[str, object]]) -> None:
        if rows:
            same = [f"{name} <=> {self.literal(value)}" for name, value in rows[0].items()]
            self.insert_select(
                table, [Column(name, name, "", "") for name in rows[0]], self.select_of(rows), " and ".join(same), small=True
            )

    def insert_select(self, table: Table, columns: Sequence[Column], select: str, written: str, small: bool = False) -> None:
        """A small insert is one file, which appears in one step. Over Thrift, dbt sends a statement again after a lost connection."""
        hint = "/*+ coalesce(1) */ " if small else ""
        once = f"\nwhere not exists (select 1 from {table} where {written})" if self.may_resend else ""
        self.run(f"insert into {table} ({column_list(columns)})\nselect {hint}* from (\n{select}\n) as inserted{once}")

    def parts_of(self, table: Table) -> list[dict[str, str]]:
        paths = [[step.split("=") for step in path.split("/")] for (path,) in self.rows(f"show partitions {table}")]
        return [{unquote(name): unquote(value) for name, value in path} for path in paths]

    def drop_parts(self, table: Table, parts: Collection[str], **only: str) -> None:
        same = "".join(f"{name} = {self.literal(value)}, " for name, value in only.items())
        self.run(f"alter table {table} drop if exists {', '.join(f'partition ({same}{PART} = {self.literal(part)})' for part in parts)}")

    def scratch(self, name: str, select: str) -> str:
        """The rows stay with the executors, and end with the session if nothing ends them sooner."""
        view = f"dbt_gate_{name}_{uuid.uuid4().hex[:12]}"
        self.run(f"cache lazy table {view} as {select}")
        self.at_the_end.callback(self.tidy, f"drop view if exists {view}")
        return view

    def unmatched(self, rows: str, others: str, match: str) -> str:
        """Spark would sort both sides. With this setting it hashes them instead, if every partition turns out to be small."""
        ((_, before),) = self.rows(f"set {HASH_UP_TO}")
        self.run(f"set {HASH_UP_TO} = 64m")
        self.at_the_end.callback(self.tidy, f"set {HASH_UP_TO} = {before}")
        return super().unmatched(rows, others, match)

    def tidy(self, sql: str) -> None:
        """For what ends with the session anyway."""
        with suppress(DatabaseError):
            self.run(sql)

    # Views

    def create_view(self, view: Table, select: str, seal: str) -> None:
        self.ensure_schema(view)
        self.run(f"create view {view} tblproperties ('{SEAL}' = '{seal}') as\n{select}")

    def alter_view_sql(self, view: Table, select: str) -> str:
        """`create or replace` drops the view first."""
        return f"alter view {view} as\n{select}"

    def hand_back(self, table: Table, indexes: Sequence[Index]) -> None:
        """Readers have a view of versions, which are in the gate schema."""
        copy = self.dialect.table(table.database, table.schema, f"{table.name}__gate_left")
        self.run(f"drop table if exists {copy}")
        self.run(f"create table {copy} using parquet as select * from {table}")
        self.drop_published(table)
        self.run(f"alter table {copy} rename to {table}")

    def drop_published(self, table: Table) -> None:
        self.run(f"drop {'view' if self.is_view(table) else 'table'} {table}")

    def watch_rows(self, table: Table, in_transaction: bool) -> Callable[[], bool]:
        """Readers get a view, which nothing can write."""
        return lambda: False

    def is_view(self, table: Table) -> bool:
        views = self.rows(f"show views in {self.schema_sql(table)} like {self.literal(table.name)}")
        return any(not temporary for _, _, temporary in views)

    def set_seal(self, view: Table, seal: str | None) -> None:
        change = f"set tblproperties ('{SEAL}' = '{seal}')" if seal else f"unset tblproperties if exists ('{SEAL}')"
        self.run(f"alter view {view} {change}")

    def describe_view(self, view: Table, description: str) -> None:
        self.run(f"alter view {view} set tblproperties ('comment' = {self.literal(description)})")

    def is_listed(self, part: str, parts: str, failure: str) -> str:
        """Spark tries a filter with a scalar subquery on each partition before it reads any. It would not with `in`."""
        return f"find_in_set({part}, (select coalesce({parts}, raise_error({self.literal(failure)})))) > 0"


ENGINE = Spark
