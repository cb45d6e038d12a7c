"""Publish to attached DuckDB databases, though a transaction can write only one database.

The ledger's is written as ever. Statements for the others go into the commit plan, and are tried once and rolled back.
The ledger then commits with the journal, in which each other database is one step and one transaction.
"""

import uuid
from abc import ABC
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from dbt_gate.facts.tables import Table
from dbt_gate.warehouse.commit_plan import CommitPlan, Journal, Statement
from dbt_gate.warehouse.transactional import TransactionalEngine


class AttachedDatabases(TransactionalEngine, ABC):
    #: None outside a transaction.
    plan: CommitPlan | None = None

    def prepare(self) -> None:
        self.run(self.dialect.set_text_settings())
        self.dialect.ask_catalog_through(self.rows)
        self._catalogs: dict[str | None, str] = {}
        self._journal = Journal(self)
        self._ledgers_database = self.catalog_of(self._journal.table)
        self._has_journal = self.exists(self._journal.table)
        self._finish_journal()

    def catalog_of(self, table: Table | str) -> str:
        assert isinstance(table, Table)
        if table.database not in self._catalogs:
            self._catalogs[table.database] = self.dialect.call("duckdb_catalog", table.database)
        return self._catalogs[table.database]

    def commits_hooks_with(self, tables: Sequence[Table]) -> bool:
        waiting = {statement.table for statement in self.plan.after} if self.plan else set()
        return all(self.catalog_of(table) == self._ledgers_database and table not in waiting for table in tables)

    # Making the plan

    @contextmanager
    def transaction(self, keep: bool = True) -> Iterator[None]:
        self._finish_journal()
        self.plan = CommitPlan()
        #: The statement that made each scratch table, and the batches that the plan may read.
        self._scratch_sql: dict[str, str] = {}
        self._batches: set[Table] = set()
        self._databases_written: set[str] = set()
        try:
            with super().transaction(keep):
                yield
                is_journalled = keep and self._write_journal(self.plan)
        finally:
            self.plan = None
        self._has_journal = is_journalled
        self._finish_journal()

    def scratch(self, name: str, select: str) -> str:
        table = _temporary_name(name)
        self._scratch_sql[table] = f"create temporary table {table} as {select}"
        self.run(self._scratch_sql[table])
        self.scratch_tables.append(table)
        return table

    @contextmanager
    def snapshot(self, table: Table, select: str) -> Iterator[str]:
        """A scratch table that is made in its turn among the writes to `table`, and that only they can read."""
        name = _temporary_name("snapshot")
        self.write(table, f"create temporary table {name} as {select}")
        yield name
        self.write(table, f"drop table {name}")

    def hold_still(self, tables: Sequence[Table]) -> None:
        self._batches.update(tables)

    def write(self, table: Table, sql: str) -> None:
        if self.plan is None:
            return self.run(sql)
        self._databases_written.add(self.catalog_of(table))
        if self.catalog_of(table) != self._ledgers_database:
            self.plan.writes.append(Statement(table, sql))
        elif self.plan.writes and table in self._batches:
            self.plan.after.append(Statement(table, sql))
        else:
            self.run(sql)

    def ddl_after(self, table: Table, sql: str) -> None:
        """A view is checked as it is made, so it waits until the other databases have committed."""
        if self.plan and (self.plan.after or self._databases_written - {self.catalog_of(table)}):
            self.plan.after.append(Statement(table, sql))
        else:
            self.write(table, sql)

    @contextmanager
    def as_planned(self, table: Table) -> Iterator[None]:
        """Meanwhile, queries find the table as the plan so far leaves it."""
        script = self._script_for(self.catalog_of(table))
        if not script:
            yield
            return
        with self._on_another_connection():
            self.run(";\n".join(["begin", *script]))
            yield

    def _script_for(self, database: str) -> list[str]:
        """The plan's writes to one database. The scratch tables that they name are made first, from the rows as they were."""
        script = [statement.sql for statement in self.plan.writes if self.catalog_of(statement.table) == database] if self.plan else []
        for name, making in reversed(self._scratch_sql.items() if script else ()):
            if any(name in sql for sql in script):
                script.insert(0, making)
        return script

    @contextmanager
    def _on_another_connection(self) -> Iterator[None]:
        """Closing it drops its scratch tables, and rolls back what it has not committed."""
        own, self.handle = self.handle, self.connection.another_handle()
        try:
            self.run(self.dialect.set_text_settings())
            yield
        finally:
            self.handle.close()
            self.handle = own

    # Carrying it out

    def _write_journal(self, plan: CommitPlan) -> bool:
        """Each database commits with a receipt, by which the next run knows that it has."""
        steps, receipts = [], []
        for database in dict.fromkeys(self.catalog_of(statement.table) for statement in plan.writes):
            name = f"dbt_gate_receipt_{uuid.uuid4().hex}"
            receipt = f"{self.dialect.call('quoted', database)}.main.{name}"
            script = ";\n".join(["begin", *self._script_for(database), f"create table {receipt} (done boolean)"])
            # A statement that fails must do so while the ledger can still be rolled back.
            with self._on_another_connection():
                self.run(script)
            steps.append(Statement(name, f"{script};\ncommit"))
            receipts.append(Statement(receipt, f"drop table if exists {receipt}"))
        steps += [*plan.after, *receipts]
        if steps:
            self._journal.create()
            self._journal.note(enumerate(steps, 1))
        return bool(steps)

    def _finish_journal(self) -> None:
        if self._has_journal:
            self._journal.finish(self._run_once)
            self.run(f"drop table {self._journal.table}")
            self._has_journal = False

    def _run_once(self, statement: Statement) -> None:
        if not self.has_rows(f"duckdb_tables() where table_name = {self.literal(statement.table)}"):
            with self._on_another_connection():
                self.run(statement.sql)


def _temporary_name(purpose: str) -> str:
    return f"temp.main.dbt_gate_{purpose}_{uuid.uuid4().hex}"
