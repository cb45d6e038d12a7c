"""One transaction over several DuckDB databases, though DuckDB lets a transaction write only one.

Each attached database is written on a connection of its own. The ledger's database commits first, with a journal of what the
others were told. Each of those then commits with a receipt, and the journal is dropped. After a kill, whoever connects next
replays the journal wherever its receipt is missing. So a table always shows one whole version.
"""

import re
import uuid
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import duckdb

from dbt_gate.facts.tables import Table

Cursor = Any  # the driver's

_PART = r'(?:"(?:[^"]|"")*"|\w+)'
#: Its group is a qualified name. Quoted text and lone names match too, so that nothing is found inside them.
_NAMES = re.compile(rf"'[^']*'|({_PART}(?:\.{_PART})+)|{_PART}")
_READ = re.compile(r"\s*(select|with|describe)\b", re.IGNORECASE)
_LISTING = re.compile(r"\bduckdb_\w+\(\)|\binformation_schema\.")
_VIEW = re.compile(r"\s*create (or replace )?view\b", re.IGNORECASE)
_TEMPORARY = "temp"
_DEFINITION = "create temporary table"


@dataclass
class _Side:
    """The open transaction on one attached database."""

    database: str
    handle: Any
    #: What would make its changes again, from the database as it was and the journal's copies alone.
    script: list[str] = field(default_factory=list)
    scratch: set[str] = field(default_factory=set)
    #: The tables that it has made or changed.
    written: set[str] = field(default_factory=set)


class SpanningHandle:
    """Stands in for the driver's connection, and for its cursor. It sends each statement to the database that it names."""

    def __init__(self, handle: Any, connect: Callable[[], Any], attached: Collection[str], journal: Table) -> None:
        """`attached` has the names, in lower case, of the databases other than the journal's."""
        self._handle, self._connect, self._attached, self._journal = handle, connect, attached, journal
        self._main: Cursor = handle.cursor()
        self._last: Cursor = self._main
        self._in_transaction = False
        self._sides: dict[str, _Side] = {}
        #: The statement that made each scratch table of the main connection.
        self._scratch: dict[str, str] = {}
        #: The copies that the journal has, and those of them that are up to date, by what they are of.
        self._copies: list[str] = []
        self._copy_of: dict[str, str] = {}
        self._views: list[str] = []

    def __getattr__(self, name: str) -> Any:
        return getattr(self._last, name)

    def cursor(self) -> "SpanningHandle":
        return self

    def close(self) -> None:
        self._end()
        self._handle.close()

    def execute(self, sql: str, bindings: Any = None) -> None:
        self._last = self._main
        if sql == "begin":
            self._finish()
            self._main.execute(sql)
            self._in_transaction = True
        elif sql == "commit":
            self._commit()
        elif sql == "rollback":
            self._end()
            self._main.execute(sql)
        elif not self._in_transaction:
            self._main.execute(sql, bindings)
        elif _READ.match(_without_comment(sql)):
            side = self._side_read_by(sql)
            self._last = self._ready_for(side, sql) if side else self._main
            self._last.execute(sql, bindings)
        else:
            self._write(sql)

    def _finish(self) -> None:
        """Carry out what is left of a journal, if there is one, and drop it."""
        if not self._exists(self._journal.sql):
            return
        steps = self._main.execute(f"select receipt, statement from {self._journal} order by step").fetchall()
        receipts = list(dict.fromkeys(receipt for receipt, _ in steps if receipt))
        for receipt in receipts:
            if not self._exists(receipt):
                self._run_together([statement for its, statement in steps if its == receipt])
        for statement in (statement for receipt, statement in steps if not receipt):
            self._main.execute(statement)
        self._main.execute(f"drop table {self._journal}")
        for receipt in receipts:
            self._main.execute(f"drop table {receipt}")

    def _write(self, sql: str) -> None:
        databases = _databases_in(sql)
        written = databases[0] if databases else None
        if written == _TEMPORARY:
            self._write_scratch(sql)
        elif _VIEW.match(sql) and not self._attached_among(databases).isdisjoint([written, *self._sides]):
            # A view is checked as it is made, and cannot see what another connection has not committed.
            if written in self._attached:
                self._side_for(str(written))
            self._views.append(_VIEW.sub("create or replace view", sql, count=1))
        elif written in self._attached:
            target = self._side_for(str(written))
            target.written.add(_names_in(sql)[0])
            self._run_on(target, sql)
        elif any(side.written.intersection(_names_in(sql)) for side in self._sides.values()):
            raise NotImplementedError("The ledger's database cannot be written from an attached table that the transaction has changed.")
        else:
            self._copy_of.clear()
            self._main.execute(sql)

    def _write_scratch(self, sql: str) -> None:
        name = _names_in(sql)[0]
        if not sql.startswith(_DEFINITION):
            # Those of a side end with its connection.
            if name in self._scratch:
                self._main.execute(sql)
        elif side := self._side_read_by(sql):
            side.scratch.add(name)
            self._run_on(side, sql)
        else:
            self._main.execute(sql)
            self._scratch[name] = sql

    def _attached_among(self, databases: Collection[str]) -> set[str]:
        return set(databases) & set(self._attached)

    def _side_read_by(self, sql: str) -> _Side | None:
        """The side whose uncommitted changes a statement must see."""
        for side in self._sides.values():
            lists_it = _LISTING.search(sql) and re.search(rf"'{re.escape(side.database)}['.]", sql, re.IGNORECASE)
            if lists_it or side.database in _databases_in(sql) or (side.scratch - self._scratch.keys()) & set(_names_in(sql)):
                return side
        return None

    def _side_for(self, database: str) -> _Side:
        if database not in self._sides:
            side = self._sides[database] = _Side(database, self._connect())
            side.handle.cursor().execute("begin")
            # Scratch tables that read this database must be made before it changes.
            for name in self._scratch:
                if self._reads(name, database):
                    self._ready_for(side, name)
        return self._sides[database]

    def _reads(self, scratch: str, database: str) -> bool:
        _, *names = _names_in(self._scratch[scratch])
        return any(self._reads(name, database) if name in self._scratch else _database_of(name) == database for name in names)

    def _ready_for(self, side: _Side, sql: str) -> Cursor:
        """Give the side the main connection's scratch tables that `sql` names."""
        for name in _names_in(sql):
            if name in self._scratch and name not in side.scratch:
                side.scratch.add(name)
                if self._reads(name, side.database):
                    self._run_on(side, self._scratch[name])
                else:
                    self._ready_for(side, self._scratch[name]).execute(self._scratch[name])
                    side.script.append(f"{_DEFINITION} {name} as select * from {self._copy(name)}")
        return side.handle.cursor()

    def _run_on(self, side: _Side, sql: str) -> None:
        def from_the_journal(match: re.Match[str]) -> str:
            parts = _parts_of(match[1] or "")
            return self._copy(match[1]) if len(parts) == 3 and parts[0] in others else match[0]

        others = {*self._attached, _database_of(self._journal.sql)} - {side.database}
        self._last = self._ready_for(side, sql)
        side.script.append(_NAMES.sub(from_the_journal, sql))
        self._last.execute(sql)

    def _copy(self, table: str) -> str:
        """The table may have changed or gone by the time that the journal is replayed."""
        if table not in self._copy_of:
            copy = re.sub(r'("?)$', rf"_{len(self._copies)}\1", self._journal.sql, count=1)
            self._main.execute(f"create or replace table {copy} as select * from {table}")
            self._copies.append(copy)
            self._copy_of[table] = copy
        return self._copy_of[table]

    def _commit(self) -> None:
        steps: list[tuple[str | None, str]] = []
        for side in self._sides.values():
            receipt = f'"{side.database}".main.dbt_gate_receipt_{uuid.uuid4().hex}'
            self._run_on(side, f"create table {receipt} (done boolean)")
            steps += [(receipt, statement) for statement in side.script]
            steps += [(receipt, f"drop table {name}") for name in side.scratch]
        steps += [(None, view) for view in self._views]
        steps += [(None, f"drop table if exists {copy}") for copy in self._copies]
        if steps:
            self._main.execute(f"create table {self._journal} (step integer, receipt text, statement text)")
            self._main.executemany(f"insert into {self._journal} values (?, ?, ?)", [(n, *step) for n, step in enumerate(steps)])
        self._main.execute("commit")
        self._commit_sides(list(self._sides.values()))
        self._end()
        self._finish()

    def _commit_sides(self, sides: list[_Side]) -> None:
        for side in sides:
            side.handle.cursor().execute("commit")

    def _end(self) -> None:
        """Closing a side rolls back what it has not committed."""
        for side in self._sides.values():
            side.handle.close()
        for kept in (self._sides, self._scratch, self._copies, self._copy_of, self._views):
            kept.clear()
        self._in_transaction = False

    def _exists(self, table: str) -> bool:
        """Only outside a transaction."""
        with suppress(duckdb.CatalogException):
            self._main.execute(f"select 1 from {table} limit 0")
            return True
        return False

    def _run_together(self, statements: list[str]) -> None:
        try:
            for statement in ("begin", *statements, "commit"):
                self._main.execute(statement)
        except BaseException:
            with suppress(Exception):
                self._main.execute("rollback")
            raise


def _without_comment(sql: str) -> str:
    """dbt may put its query comment first."""
    return re.sub(r"(?s)^\s*/\*.*?\*/", "", sql)


def _names_in(sql: str) -> list[str]:
    return [name for name in _NAMES.findall(sql) if name]


def _parts_of(name: str) -> list[str]:
    return [part.removeprefix('"').removesuffix('"').replace('""', '"').lower() for part in re.findall(_PART, name)]


def _database_of(name: str) -> str:
    return _parts_of(name)[0]


def _databases_in(sql: str) -> list[str]:
    """The first part of each qualified name. That of a write's first is the database that it writes."""
    return [_database_of(name) for name in _names_in(sql)]
