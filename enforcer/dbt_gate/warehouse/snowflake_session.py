"""Snowflake's connection, catalog, lock and transaction. Any DDL statement commits, so a transaction is a commit plan."""

import re
import uuid
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from dbt_gate.dbt.safe_errors import safe_error_text
from dbt_gate.errors import DatabaseError
from dbt_gate.facts.tables import Table
from dbt_gate.warehouse.commit_plan import CommitPlan, Journal, Statement
from dbt_gate.warehouse.lease import Lease, ViewEngine
from dbt_gate.warehouse.transactional import TransactionalEngine

#: Snowflake ends a dead session's transaction once it has kept another waiting for five minutes.
DEAD_LOCK_SECONDS = 360
_PART = r'(?:"(?:[^"]|"")*"|[\w$]+)'
_ESCAPES = str.maketrans({"\\": "\\\\", "'": "''", "\0": "\\x00"})


def table_kind(transient: bool) -> str:
    return "transient table" if transient else "table"


def name_of(table: object) -> tuple[str, ...]:
    """A table's database, schema and name, as Snowflake keeps them."""
    return tuple(part[1:-1].replace('""', '"') if part[0] == '"' else part.upper() for part in re.findall(_PART, str(table)))


class SnowflakeSession(TransactionalEngine, ViewEngine):
    _plan: CommitPlan | None = None

    def prepare(self) -> None:
        self._schemas: set[tuple[str, ...]] = set()
        self.journal = Journal(self)
        self._set_session()
        # Taking the lock finishes what was cut short. A role that may only read leaves that to the next one.
        if self.journal.is_unfinished():
            with suppress(DatabaseError), self.transaction():
                self.lock_ledger(self.journal.table)

    # Statements

    def _set_session(self) -> None:
        wait = int(self.lock_timeout.total_seconds()) + DEAD_LOCK_SECONDS
        self.run(f"alter session set timezone = 'UTC' date_output_format = 'YYYY-MM-DD' lock_timeout = {wait}")

    @contextmanager
    def with_profiles_settings(self) -> Iterator[None]:
        self.run("alter session unset timezone, date_output_format")
        try:
            yield
        finally:
            self._set_session()

    def scratch(self, name: str, select: str) -> str:
        table = self.temporary_name()
        self.run(f"create temporary table {table} as {select}")
        return table.sql

    def temporary_name(self) -> Table:
        table = self.spare_table()
        self.scratch_tables.append(table.sql)
        return table

    def spare_table(self) -> Table:
        return self.dialect.table(self.journal.table.database, self.journal.table.schema, f"tmp_{uuid.uuid4().hex}")

    def records(self, select: str, limit: int) -> list[dict[str, Any]]:
        found = super().records(select, limit)
        names = [self.dialect.call("folded", name) for name in found[0]] if found else []
        return [dict(zip(names, record.values(), strict=True)) for record in found]

    def text_literal(self, text: str) -> str:
        return f"'{text.translate(_ESCAPES)}'"

    def kind_of(self, error: Exception) -> str:
        if text := safe_error_text(str(error)):
            return f"Snowflake refused a statement: {text}."
        state, query = getattr(error, "sqlstate", None), getattr(error, "sfqid", None)
        where = f" Its query history has the text, under {query}." if query else ""
        return f"Snowflake refused a statement: {f'SQLSTATE {state}' if state else type(error).__name__}.{where}"

    # The transaction

    @contextmanager
    def transaction(self, keep: bool = True) -> Iterator[None]:
        self.scratch_tables, self._keeps = [], keep
        self._conditions: list[Callable[[], None]] = []
        self._undos = 0
        self._plan = CommitPlan()
        with ExitStack() as self._at_the_end:
            self._at_the_end.callback(self._drop_scratch)
            try:
                yield
                if keep:
                    self.prepare_commit()
                    self._commit()
            except BaseException:
                with suppress(DatabaseError):
                    self._give_up()
                raise
            finally:
                self._plan = None

    @property
    def plan(self) -> CommitPlan:
        assert self._plan, "Only a transaction has a plan."
        return self._plan

    def ddl_before(self, table: Table, sql: str) -> None:
        self.run(sql)

    def write(self, table: Table, sql: str) -> None:
        self.plan.writes.append(Statement(table, sql))

    def ddl_after(self, table: Table, sql: str) -> None:
        if self._plan:
            self._plan.after.append(Statement(table, sql))
        else:
            self.run(sql)

    def keep_rows(self, table: Table, select: str) -> None:
        """Transient, as each copy of a model's rows is: Fail-safe would keep what is erased from it."""
        self.take(Statement(table, f"create transient table {table} as {select}", undo=f"drop table if exists {table}"))

    def insist_on(self, condition: Callable[[], None]) -> None:
        self._conditions.append(condition)

    def prepare_commit(self) -> None:
        if self.plan.before:
            self._lease.confirm()
        for statement in self.plan.before:
            self.take(statement)

    def _commit(self) -> None:
        plan, journal, turn = self.plan, self.journal.table, self.journal.turn
        if not (plan.writes or plan.after or self._undos):
            return
        self.run("begin transaction")
        # This locks the journal. Whoever takes the lease over waits for that, and has changed the turn if it came first.
        if not self.rows(f"update {journal} set turn = {turn} where step = 0 and turn = {turn}")[0][0]:
            raise DatabaseError("Another dbt-gate took this one for dead, and has taken over the ledger.")
        for statement in plan.writes:
            self.run(statement.sql)
        if self._undos:
            self.run(f"delete from {journal} where step < 0")
        self.journal.note(enumerate(plan.after, 1))
        for condition in self._conditions:
            condition()
        self.run("commit")
        if plan.after:
            self._finish_journal()

    def _give_up(self) -> None:
        if self._keeps:
            self.run("rollback")
        if self._undos:
            self._finish_journal()

    def _drop_scratch(self) -> None:
        with suppress(DatabaseError):
            for table in self.scratch_tables:
                self.run(f"drop table if exists {table}")

    def take(self, statement: Statement) -> None:
        """Run a statement now, ahead of the commit."""
        if statement.undo:
            self._undos += 1
            self.journal.note([(-self._undos, Statement(statement.table, statement.undo))])
        self.run(statement.sql)

    def take_all(self, statements: Sequence[Statement]) -> None:
        """Run statements now that cannot be undone, and that the next run must go on with after a kill."""
        self._lease.confirm()
        self.journal.note(enumerate(statements, 1))
        self._finish_journal("step > 0")

    def _finish_journal(self, which: str = "step <> 0") -> None:
        self.journal.finish(lambda statement: self.run(statement.sql), which)

    # The lock

    def lock_ledger(self, ledger: Table) -> None:
        if not self._keeps:
            return
        self.ensure_schema(ledger)
        self._lease = self._at_the_end.enter_context(Lease(self))
        self.journal.turn = self._lease.turn
        if not self.exists(self.journal.table):
            self.journal.create()
        self.run(f"update {self.journal.table} set turn = {self.journal.turn} where step = 0")
        self._finish_journal()

    def create_view(self, view: Table, select: str, seal: str) -> None:
        self.run(f"create view {view} comment = {self.literal(seal)} as {select}")

    def alter_view_sql(self, view: Table, select: str) -> str:
        return f"create or replace view {view} copy grants as {select}"

    # The catalog

    def listing(self, table: Table, view: str = "tables") -> str:
        """For a `from`: the rows of a view of the information schema that are about the table's schema."""
        database, schema, _ = name_of(table)
        return f"{self.dialect.call('quoted', database)}.information_schema.{view} where table_schema = {self.literal(schema)}"

    def existing(self, tables: Iterable[Table]) -> set[Table]:
        by_schema: dict[tuple[str, ...], dict[str, Table]] = defaultdict(dict)
        for table in tables:
            by_schema[name_of(table)[:2]][name_of(table)[2]] = table
        found = set()
        for by_name in by_schema.values():
            listed = f"{self.listing(next(iter(by_name.values())))} and table_name in ({self.literals(by_name)})"
            found |= {by_name[name] for (name,) in self.rows(f"select table_name from {listed}")}
        return found

    def names_beside(self, table: Table) -> set[str]:
        return {name.lower() for (name,) in self.rows(f"select table_name from {self.listing(table)}")}

    def tables_beside(self, table: Table) -> list[Table]:
        """Only the tables that dbt could name: by default it quotes no name."""
        found = []
        for (stored,) in self.rows(f"select table_name from {self.listing(table)} and table_type = 'BASE TABLE'"):
            spellings = [self.dialect.table(table.database, table.schema, name) for name in (stored.lower(), stored)]
            found += [each for each in spellings if name_of(each)[2:] == (stored,)][:1]
        return found

    def has_schema(self, table: Table) -> bool:
        database, schema, _ = name_of(table)
        listed = f"{self.dialect.call('quoted', database)}.information_schema.schemata where schema_name = {self.literal(schema)}"
        if (database, schema) not in self._schemas and self.has_rows(listed):
            self._schemas.add((database, schema))
        return (database, schema) in self._schemas

    def ensure_schema(self, table: Table) -> None:
        """No lock can be taken before the ledger has a schema, so another enforcer may be making it too."""
        if not self.has_schema(table):
            self.run(f"create schema if not exists {self.schema_sql(table)}")
