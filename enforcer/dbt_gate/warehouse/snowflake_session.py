"""Snowflake's connection, catalog, lock and transaction.

What changes rows is drafted, and then committed with no DDL inside. DDL comes before that or after it, and `gate_journal` makes up for
a kill: until the commit it says how to undo what came before, and from the commit on what is still to come after.
"""

import re
import uuid
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from dbt_gate.dbt.connection import Row
from dbt_gate.dbt.safe_errors import safe_error_text
from dbt_gate.errors import DatabaseError
from dbt_gate.facts.tables import Table
from dbt_gate.warehouse.lease import Lease, ViewEngine
from dbt_gate.warehouse.snowflake_draft import Draft, DraftHandle, name_of, tables_in, verb_of
from dbt_gate.warehouse.transactional import TransactionalEngine

#: Snowflake ends a dead session's transaction once it has kept another waiting for five minutes.
DEAD_LOCK_SECONDS = 360
_WRITES = ("insert", "update", "delete", "merge")
_ESCAPES = str.maketrans({"\\": "\\\\", "'": "''", "\0": "\\x00"})


def table_kind(transient: bool) -> str:
    return "transient table" if transient else "table"


@dataclass(frozen=True)
class Step:
    """A DDL statement. One that is journalled must do no harm when it is run twice running."""

    table: Table | str
    sql: str
    #: What takes it back, whether or not it has run.
    undo: str | None = None


class SnowflakeSession(TransactionalEngine, ViewEngine):
    _draft: Draft | None = None

    def prepare(self) -> None:
        self._schemas: set[tuple[str, ...]] = set()
        self.journal = self.dialect.gate_table("gate_journal")
        self._set_session()
        # Taking the lock finishes what was cut short. A role that may only read leaves that to the next one.
        if self.exists(self.journal) and self.has_rows(f"{self.journal} where step <> 0"):
            with suppress(DatabaseError), self.transaction():
                self.lock_ledger(self.journal)

    # Statements

    def fetch(self, sql: str) -> list[Row]:
        if self._draft is None:
            return super().fetch(sql)
        verb = verb_of(sql)
        if verb in _WRITES:
            self._draft.note(sql)
        elif verb == "create":
            self._create(sql)
        elif verb == "drop":
            self.after.append(Step(tables_in(sql)[0], re.sub(r"(?i)drop (\w+) (if exists )?", r"drop \1 if exists ", sql, count=1)))
        elif verb == "comment":
            self.after.append(Step(tables_in(sql)[0], sql))
        elif verb in ("select", "with", "show", "describe"):
            return super().fetch(self._draft.reading(sql))
        else:
            raise NotImplementedError(f"A transaction on Snowflake cannot `{verb}`.")
        return []

    def _create(self, sql: str) -> None:
        """A new table is made at once, since no reader minds it. Only one that has rows is dropped again if nothing is committed."""
        table = tables_in(sql)[0]
        head, _, definition = sql.partition(table)
        if head.split() != ["create", "table"]:
            raise NotImplementedError(f"A transaction on Snowflake cannot `{head.strip()}`.")
        definition = self.draft.reading(definition)
        if not self._keeps:
            self.draft.stand_in(table, self.temporary(definition))
            return
        for step in [step for step in self.after if name_of(step.table) == name_of(table)]:
            self.after.remove(step)
            self.send(step.sql)
        has_rows = verb_of(definition) == "as"
        # Only a copy of a model's rows has our `_gate_` columns or is made from a query. Fail-safe would keep what is erased from it.
        kind = table_kind(transient=has_rows or "_gate_row_hash" in definition)
        self.take(Step(table, f"create {kind} {table}{definition}", f"drop table if exists {table}" if has_rows else None))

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

    def send(self, sql: str) -> list[Row]:
        """Run a statement now, on the real tables."""
        with self.undrafted():
            return self.rows(sql)

    @contextmanager
    def undrafted(self) -> Iterator[None]:
        draft = self._draft
        self._use(None)
        try:
            yield
        finally:
            self._use(draft)

    def _use(self, draft: Draft | None) -> None:
        self._draft = draft
        self.connection.use_handle(DraftHandle(self.handle, draft) if draft else self.handle)

    @property
    def draft(self) -> Draft:
        assert self._draft, "Only a transaction has a draft."
        return self._draft

    def scratch(self, name: str, select: str) -> str:
        return self.temporary(f" as {self.draft.reading(select)}")

    def temporary(self, definition: str) -> str:
        table = self._new_temporary_name()
        self.send(f"create temporary table {table}{definition}")
        return table

    def _new_temporary_name(self) -> str:
        self.scratch_tables.append(self.spare_table().sql)
        return self.scratch_tables[-1]

    def spare_table(self) -> Table:
        return self.dialect.table(self.journal.database, self.journal.schema, f"tmp_{uuid.uuid4().hex}")

    def records(self, select: str, limit: int) -> list[dict[str, Any]]:
        found = super().records(select, limit)
        names = [self.dialect.call("folded", name) for name in found[0]] if found else []
        return [dict(zip(names, record.values(), strict=True)) for record in found]

    def text_literal(self, text: str) -> str:
        return f"'{text.translate(_ESCAPES)}'"

    def kind_of(self, error: Exception) -> str:
        if isinstance(error, DatabaseError | NotImplementedError):
            return str(error)
        if text := safe_error_text(str(error)):
            return f"Snowflake refused a statement: {text}."
        state, query = getattr(error, "sqlstate", None), getattr(error, "sfqid", None)
        where = f" Its query history has the text, under {query}." if query else ""
        return f"Snowflake refused a statement: {f'SQLSTATE {state}' if state else type(error).__name__}.{where}"

    # The transaction

    @contextmanager
    def transaction(self, keep: bool = True) -> Iterator[None]:
        self.scratch_tables, self._keeps = [], keep
        self.before: list[Step] = []
        self.after: list[Step] = []
        self._conditions: list[Callable[[], None]] = []
        self._undos = 0
        draft = Draft(self.send, self._new_temporary_name)
        with ExitStack() as self._at_the_end:
            self._at_the_end.callback(self._drop_scratch)
            self._use(draft)
            try:
                yield
                if keep:
                    writes = self.prepare_commit()
                    self._use(None)
                    self._commit(writes)
            except BaseException:
                self._use(None)
                with suppress(DatabaseError):
                    self._give_up()
                raise
            finally:
                self._use(None)

    def prepare_commit(self) -> list[str]:
        """Take the steps that come before the commit, and give its statements."""
        if self.before:
            self._confirm_lease()
        for step in self.before:
            self.take(step)
        return self.draft.writes_but_to([])

    def insist_on(self, condition: Callable[[], None]) -> None:
        self._conditions.append(condition)

    def _commit(self, writes: Sequence[str]) -> None:
        if not (writes or self.after or self._undos):
            return
        self.run("begin transaction")
        # This locks the journal. Whoever takes the lease over waits for that, and has changed the turn if it came first.
        turn = self._lease.turn
        if not self.rows(f"update {self.journal} set turn = {turn} where step = 0 and turn = {turn}")[0][0]:
            raise DatabaseError("Another dbt-gate took this one for dead, and has taken over the ledger.")
        for sql in writes:
            self.run(sql)
        if self._undos:
            self.run(f"delete from {self.journal} where step < 0")
        self._write_journal(enumerate(self.after, 1))
        for condition in self._conditions:
            condition()
        self.run("commit")
        if self.after:
            self.finish_journal()

    def _give_up(self) -> None:
        if self._keeps:
            self.run("rollback")
        if self._undos:
            self.finish_journal()

    def _drop_scratch(self) -> None:
        with suppress(DatabaseError):
            for table in self.scratch_tables:
                self.run(f"drop table if exists {table}")

    # The journal. Its step 0 has the turn of the lease's holder, and its negative steps undo.

    def take(self, step: Step) -> None:
        """Take a step now, ahead of the commit."""
        if step.undo:
            self._undos += 1
            self._write_journal([(-self._undos, Step(step.table, step.undo))])
        self.send(step.sql)

    def take_all(self, steps: Sequence[Step]) -> None:
        """Take steps now that cannot be undone, and that the next run must go on with after a kill."""
        self._confirm_lease()
        self._write_journal(enumerate(steps, 1))
        self.finish_journal("step > 0")

    def _write_journal(self, steps: Iterable[tuple[int, Step]]) -> None:
        rows = [{"step": number, "turn": self._lease.turn, "relation": str(step.table), "statement": step.sql} for number, step in steps]
        with self.undrafted():
            self.insert(self.journal, rows)

    def finish_journal(self, which: str = "step <> 0") -> None:
        """Of this turn and earlier ones. A process that has lost its turn leaves the steps of the next one alone."""
        mine = f"{which} and turn <= {self._lease.turn}"
        for number, sql in self.send(f"select step, statement from {self.journal} where {mine} order by step"):
            try:
                self.send(sql)
            except DatabaseError as error:
                raise DatabaseError(f"{error} It is step {number} of {self.journal.label}: mend the cause, or delete that row.") from None
            self.send(f"delete from {self.journal} where step = {number} and {mine}")

    # The lock

    def lock_ledger(self, ledger: Table) -> None:
        if not self._keeps:
            return
        with self.undrafted():
            self.ensure_schema(ledger)
            self._lease = self._at_the_end.enter_context(Lease(self))
            turn = self._lease.turn
            if not self.exists(self.journal):
                columns = "step bigint, turn bigint, relation text, statement text"
                self.run(f"create table {self.journal} ({columns}) as select 0, {turn}, null, null")
            self.run(f"update {self.journal} set turn = {turn} where step = 0")
            self.finish_journal()

    def _confirm_lease(self) -> None:
        with self.undrafted():
            self._lease.confirm()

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
        found = set()
        for table in tables:
            if self._draft and self._draft.has(table):
                found.add(table)
            else:
                by_schema[name_of(table)[:2]][name_of(table)[2]] = table
        for by_name in by_schema.values():
            listed = f"{self.listing(next(iter(by_name.values())))} and table_name in ({self.literals(by_name)})"
            found |= {by_name[name] for (name,) in self.rows(f"select table_name from {listed}")}
        return found

    def names_beside(self, table: Table) -> set[str]:
        return {name.lower() for (name,) in self.rows(f"select table_name from {self.listing(table)}")}

    def tables_beside(self, table: Table) -> list[Table]:
        """Only those that dbt could name: by default it quotes none."""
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
            self.send(f"create schema if not exists {self.schema_sql(table)}")
