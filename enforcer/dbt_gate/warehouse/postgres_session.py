"""A connection to PostgreSQL, and how it gets on with the server's other sessions."""

import math
import time
from abc import ABC
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property

from dbt_gate.dbt.connection import Row
from dbt_gate.dbt.safe_errors import safe_error_text
from dbt_gate.errors import DatabaseError, GateError, HoldError
from dbt_gate.facts.tables import Table
from dbt_gate.warehouse.transactional import FEW_ROWS, TransactionalEngine

LOCK_TIMEOUT = "Another session held a lock on one of the tables for too long. End it or wait, or raise --lock-timeout."
WAIT_FOR_OTHER_ENFORCERS = "30min"
POLL_SECONDS = 0.05
IDLE = 0  # libpq's PQTRANS_IDLE
#: A publish or a rollback takes at most so many locks for a table, and so many more for one that is compared in scratch tables.
LOCKS_A_TABLE, LOCKS_OF_SCRATCH = 10, 10
#: The lock table has max_locks_per_transaction entries for each of these processes. Spare memory gives half as many again.
PROCESS_SETTINGS = ("max_connections", "max_prepared_transactions", "autovacuum_max_workers", "max_worker_processes", "max_wal_senders")
ROOM_A_SLOT = 1.5
ADVICE = {
    "53200": " If its lock table is full, raise max_locks_per_transaction, or split the product.",
    "42501": " docs/tables.md lists the grants that the role needs.",
    "54000": " A grain's key or an indexed value may be over 2,700 bytes: set such rows aside with a row rule, and rebuild.",
    "23502": " A column of the table is `not null`, and a row has no value in it.",
    "23503": " A foreign key would be left without the row that it refers to.",
    "23505": " A unique index or constraint of the table would have a value twice.",
    "23514": " A row breaks a check constraint of the table, or no partition of the table takes it.",
}
#: In a query for `rows_about`.
ASKED = "cast(:table as regclass)"


def with_partitions(oid: str) -> str:
    """A subquery of the oids of a table and of its partitions."""
    return f"(select {oid} union select relid from pg_partition_tree({oid}))"


class PostgresSession(TransactionalEngine, ABC):
    """No setting outlives its transaction, since a pooler gives the same server connection to other clients after that."""

    def prepare(self) -> None:
        # Keeps the profile's `set role`. From here on, transactions are the ones that we begin.
        self.handle.commit()
        self.handle.autocommit = True
        self.dialect.ask_catalog_through(self.rows)
        self.dialect.ask_about_tables_through(self.rows_about)
        #: The names of the tables that are being surveyed, and their rows by query.
        self._surveyed: set[str] = set()
        self._answers: dict[str, dict[str, list[Row]]] = {}
        #: The tables that this transaction has written anew.
        self._rewritten: list[Table] = []

    @cached_property
    def _settings(self) -> str:
        return str(self.dialect.call("set_for_now", self._own_settings))

    @cached_property
    def _own_settings(self) -> dict[str, object]:
        return dict(self.dialect.call("text_settings")) | {
            "standard_conforming_strings": "on",
            "jit": "off",
            "lock_timeout": self._lock_milliseconds,
            # Statistics know nothing of a new day or a new queue. The planner then expects one row, and its loops would take hours.
            "enable_nestloop": "off",
            # It also overprices passing rows from workers, and would hash them on one core.
            "parallel_tuple_cost": "0.001",
        }

    @contextmanager
    def with_profiles_settings(self) -> Iterator[None]:
        """An error ends the transaction, and the settings with it."""
        self.run("; ".join(f"set local {name} to default" for name in self._own_settings if name != "lock_timeout"))
        yield
        self.run(self._settings)

    @property
    def _lock_milliseconds(self) -> int:
        """To PostgreSQL, 0 would mean no limit."""
        return max(1, int(self.lock_timeout.total_seconds() * 1000))

    def begin(self) -> None:
        """Whatever the server's default: each statement must see what was committed before the ledger's lock was won."""
        self._rewritten = []
        self.run("begin isolation level read committed")
        self.run(self._settings)

    def before_commit(self) -> None:
        for table in self._rewritten:
            self._await_snapshots(table)

    def fetch(self, sql: str) -> list[Row]:
        # Statements that are sent together are one transaction, and `vacuum` runs in none.
        is_alone = self.handle.get_transaction_status() == IDLE and not sql.startswith(("begin", "vacuum"))
        return super().fetch(f"{self._settings};\n{sql}" if is_alone else sql)

    def update(self, table: Table, values: Mapping[str, object], where: str, others: str | None = None) -> None:
        self._give_replica_identity(table)
        super().update(table, values, where, others)

    def delete(self, table: Table, where: str, alias: str = "kept") -> None:
        self._give_replica_identity(table)
        super().delete(table, where, alias)

    def attempt(self, sql: str, *sqlstates: str) -> bool:
        """Give False, and go on with the transaction, if the statement fails in one of these ways, or in any if none is named."""
        try:
            self.run(f"savepoint attempt; {sql}\n; release savepoint attempt")
        except DatabaseError as error:
            if str(error) == LOCK_TIMEOUT or (sqlstates and not any(f"SQLSTATE {code}" in str(error) for code in sqlstates)):
                raise
            self.run("rollback to savepoint attempt")
            return False
        return True

    def text_literal(self, text: str) -> str:
        """An E'' string means the same whatever standard_conforming_strings says."""
        quoted = super().text_literal(text)
        return "E" + quoted.replace("\\", "\\\\") if "\\" in text else quoted

    def kind_of(self, error: Exception) -> str:
        code = getattr(error, "pgcode", None)
        if code is None or code.startswith(("08", "57P")):
            return "The connection to the database was lost."
        if code in ("55P03", "40P01"):
            return LOCK_TIMEOUT
        if text := safe_error_text(str(error)):
            return f"The database refused a statement: {text}.{ADVICE.get(code, '')}"
        return f"The database refused a statement: {type(error).__name__}, SQLSTATE {code}. Its own log has the text.{ADVICE.get(code, '')}"

    def oid(self, table: Table | str) -> str:
        return f"cast({self.literal(str(table))} as regclass)"

    def with_partitions(self, table: Table | str) -> str:
        return with_partitions(self.oid(table))

    # The catalog

    @contextmanager
    def surveying(self, tables: Sequence[Table]) -> Iterator[None]:
        self._surveyed = {table.sql for table in self.existing(tables)}
        try:
            yield
        finally:
            self._surveyed, self._answers = set(), {}

    def rows_about(self, table: Table | str, select: str) -> list[Row]:
        """In `select`, `:table` stands for the table's name, as a text."""
        name = str(table)
        if name not in self._surveyed:
            return self.rows(select.replace(":table", self.literal(name)))
        if select not in self._answers:
            names = f"unnest(cast(array[{self.literals(self._surveyed)}] as text[])) as asked (name)"
            # `offset 0` has the planner look each table up in turn.
            answer = f"lateral (select * from ({select.replace(':table', 'asked.name')}) as rows offset 0) as answer"
            with self.seeking():
                found = self.rows(f"select asked.name, answer.* from {names}, {answer}")
            self._answers[select] = defaultdict(list)
            for asked, *row in found:
                self._answers[select][asked].append(tuple(row))
        return self._answers[select][name]

    def forget_survey_of(self, table: Table | str) -> None:
        """Call it before the table's definition changes."""
        self._surveyed.discard(str(table))

    # Locks

    def refuse_too_large(self, product: str, tables: Sequence[Table], tests: int) -> None:
        names = f"select to_regclass(name) from unnest(cast(array[{self.literals(map(str, tables))}] as text[])) as name"
        processes = " + ".join(f"cast(current_setting('{name}') as integer)" for name in PROCESS_SETTINGS)
        ((setting, slots, indexes, with_scratch),) = self.rows(f"""
            select
                cast(current_setting('max_locks_per_transaction') as integer),
                {processes},
                (select count(*) from pg_index where indrelid in ({names})),
                (select count(*) from pg_class where oid in ({names}) and reltuples > {FEW_ROWS})""")
        needed = LOCKS_A_TABLE * len(tables) + LOCKS_OF_SCRATCH * with_scratch + indexes + tests
        if needed > ROOM_A_SLOT * setting * slots:
            raise GateError(
                f"{product} has {len(tables):,} published models, and one transaction publishes them all. "
                f"This server has no room for its {needed:,} locks or so. Nothing was built. "
                f"Raise max_locks_per_transaction from {setting} to {math.ceil(needed / slots)}, or split the product."
            )

    def lock_ledger(self, ledger: Table) -> None:
        self.run(
            f"set local lock_timeout = '{WAIT_FOR_OTHER_ENFORCERS}';"
            f"select pg_advisory_xact_lock(hashtextextended({self.literal(f'dbt_gate {ledger.label}')}, 0));"
            f"set local lock_timeout = {self._lock_milliseconds}"
        )

    def hold_still(self, tables: Sequence[Table]) -> None:
        if tables:
            self.run(f"lock table {', '.join(map(str, tables))} in share mode")

    def prepare_to_alter(self, table: Table | str) -> None:
        """Ask again and again without waiting: every new reader would queue behind a request that waits."""
        self.forget_survey_of(table)
        self.check_constraints()
        # Autovacuum yields only to a request that waits, and no reader queues behind this one.
        self.run(f"lock table {table} in share update exclusive mode")
        deadline = time.monotonic() + self.lock_timeout.total_seconds()
        while True:
            try:
                self.run(f"savepoint asking; lock table {table} in access exclusive mode nowait; release savepoint asking")
                return
            except DatabaseError as error:
                if str(error) != LOCK_TIMEOUT or time.monotonic() > deadline:
                    raise
                self.run("rollback to savepoint asking")
                time.sleep(POLL_SECONDS)

    def check_constraints(self) -> None:
        """No table can be altered or indexed while a check of its rows is put off."""
        self.run("set constraints all immediate")

    @contextmanager
    def seeking(self) -> Iterator[None]:
        """The planner prices an index for a spinning disk, and would scan a whole table to find one row in a hundred.

        An error ends the transaction, and the settings with it.
        """
        self.run("set local enable_nestloop = on; set local random_page_cost = 1.1")
        yield
        self.run("set local enable_nestloop = off; set local random_page_cost to default")

    # Snapshots

    def prepare_to_rewrite(self, table: Table) -> None:
        """A snapshot that is older than our commit finds such a table empty. So there must be none now, and none at the commit."""
        self._await_snapshots(table)
        self._rewritten.append(table)

    def _await_snapshots(self, table: Table) -> None:
        deadline = time.monotonic() + self.lock_timeout.total_seconds()
        while readers := self._snapshot_holders():
            if time.monotonic() > deadline or any(waits_for_us for _, waits_for_us in readers):
                pids = ", ".join(str(pid) for pid, _ in readers)
                raise DatabaseError(
                    f"{table.label} must be written anew, and an open transaction would then find it empty (process {pids}). "
                    "End it or wait, or raise --lock-timeout."
                )
            time.sleep(POLL_SECONDS)

    def _snapshot_holders(self) -> list[Row]:
        """The sessions that may be in a repeatable-read transaction, and whether each waits for us.

        The server does not tell a session's isolation level. A statement that is its own transaction has the default one.
        """
        return self.rows("""
            select pg_stat_clear_snapshot();
            select pid, pg_backend_pid() = any (pg_blocking_pids(pid))
            from pg_stat_activity
            where datname = current_database() and pid <> pg_backend_pid() and usesysid is not null and backend_xmin is not null
                and pid not in (select pid from pg_locks where locktype = 'advisory' and not granted)
                and not coalesce(
                    state = 'active' and xact_start = query_start and query !~* 'repeatable|serializable'
                        and current_setting('default_transaction_isolation') = 'read committed',
                    false
                )
            order by pid""")

    # Logical replication

    @cached_property
    def _replicates(self) -> bool:
        return self.has_rows("pg_publication")

    def _give_replica_identity(self, table: Table) -> None:
        """No row of a replicated table can be updated or deleted until subscribers have a way to tell which it is."""
        if not self._replicates:
            return
        for (name,) in self.rows(f"""
            select cast(cast(oid as regclass) as text)
            from pg_class
            where oid in {self.with_partitions(table)}
                and relkind in ('r', 'p') and relreplident <> 'f' and pg_get_replica_identity_index(oid) is null
                and exists (
                    select 1 from pg_publication_tables
                    where cast(format('%I.%I', schemaname, tablename) as regclass) in {self.with_partitions(table)}
                )"""):
            self._refuse_unpublished_generated_column(name)
            self.prepare_to_alter(name)
            self.run(f"alter table {name} replica identity full")

    def _refuse_unpublished_generated_column(self, table: str) -> None:
        """From version 18, a replica identity may not have one, and `full` has every column."""
        for (column,) in self.rows(f"""
            select attname
            from pg_attribute, pg_publication_tables as published
            where cast(current_setting('server_version_num') as integer) >= 180000
                and attrelid = to_regclass({self.literal(table)}) and attgenerated <> '' and not attisdropped
                and cast(format('%I.%I', schemaname, tablename) as regclass) in {self.with_partitions(table)}
                and not coalesce(to_jsonb(published) -> 'attnames' ? attname, false)"""):
            raise HoldError(
                f"{table} is replicated, and has no replica identity by which its rows could change. Give it a primary key, "
                f"or publish its generated column {column} with `publish_generated_columns = stored`."
            )
