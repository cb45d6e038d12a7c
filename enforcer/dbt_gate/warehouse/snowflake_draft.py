"""A transaction as it is being written, for Snowflake, where any DDL statement would commit an open one.

No row of a real table changes until the end. Writes are noted down, and are then made together, with nothing else between them.
A query that must see an earlier write reads a temporary clone of the table, on which that write is made first.
"""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

#: A table's database, schema and name, as Snowflake keeps them.
Name = tuple[str, ...]

_PART = r'(?:"(?:[^"]|"")*"|[\w$]+)'
#: Its groups are a table's whole name and a word. Texts and comments match too, so that nothing is found inside them.
_TOKENS = re.compile(rf"(?s)'(?:[^'\\]|\\.)*'|\$\$.*?\$\$|(?:--|//)[^\n]*|/\*.*?\*/|({_PART}\.{_PART}\.{_PART})|({_PART})")


def name_of(table: object) -> Name:
    return tuple(part[1:-1].replace('""', '"') if part[0] == '"' else part.upper() for part in re.findall(_PART, str(table)))


def tables_in(sql: str) -> list[str]:
    """A statement that changes a table names that one first."""
    return [table for table, _ in _TOKENS.findall(sql) if table]


def verb_of(sql: str) -> str:
    return next(token[2] for token in _TOKENS.finditer(sql) if token[2]).lower()


@dataclass
class _Write:
    sql: str
    table: str
    names: set[Name]
    is_on_copy: bool = False


class Draft:
    def __init__(self, send: Callable[[str], object], new_name: Callable[[], str]) -> None:
        """`send` runs a statement as it is. `new_name` names a temporary table."""
        self._send, self._new_name = send, new_name
        self._writes: list[_Write] = []
        self._copies: dict[Name, str] = {}

    def note(self, sql: str) -> None:
        """An insert, update, delete or merge. It must give the same rows each time that it meets the same tables."""
        tables = tables_in(sql)
        self._writes.append(_Write(sql, tables[0], set(map(name_of, tables))))

    def reading(self, sql: str) -> str:
        """The statement, made to read the tables as the draft has them."""
        if verb_of(sql) != "describe":
            self._catch_up(read=set(map(name_of, tables_in(sql))), written=set())
        return self._redirected(sql)

    def copy_of(self, table: object) -> str:
        """The table with all writes so far, to read or to change the columns of."""
        self._catch_up(read={name_of(table)}, written={name_of(table)})
        return self._clone(table)

    def stand_in(self, table: object, other: str) -> None:
        """From now on, `other` is the draft's copy of the table."""
        self._copies[name_of(table)] = other

    def has(self, table: object) -> bool:
        return name_of(table) in self._copies

    def entangled_with(self, retyped: Iterable[object]) -> list[str]:
        """The tables whose writes cannot be made again, since they name a column whose type has changed, or read such a table."""
        tables = {name_of(table): str(table) for table in retyped}
        while more := {name_of(each.table): each.table for each in self._writes if each.names & tables.keys()}.keys() - tables.keys():
            tables |= {name_of(each.table): each.table for each in self._writes if name_of(each.table) in more}
        return list(tables.values())

    def writes_but_to(self, tables: Iterable[str]) -> list[str]:
        left_out = set(map(name_of, tables))
        return [write.sql for write in self._writes if name_of(write.table) not in left_out]

    def _catch_up(self, read: set[Name], written: set[Name]) -> None:
        """Make on the copies each write that is to be read, and each that must come before one of those."""
        due = []
        for write in reversed(self._writes):
            if not write.is_on_copy and (name_of(write.table) in read or write.names & written):
                due.append(write)
                read |= write.names
                written.add(name_of(write.table))
        for write in reversed(due):
            self._clone(write.table)
            self._send(self._redirected(write.sql))
            write.is_on_copy = True

    def _clone(self, table: object) -> str:
        if not self.has(table):
            copy = self._new_name()
            self._send(f"create temporary table {copy} clone {table}")
            self.stand_in(table, copy)
        return self._copies[name_of(table)]

    def _redirected(self, sql: str) -> str:
        return _TOKENS.sub(lambda token: self._copies.get(name_of(token[1]), token[0]) if token[1] else token[0], sql)


class DraftHandle:
    """Stands in for the driver's connection and its cursor, so that the package's macros read the draft too."""

    def __init__(self, handle: Any, draft: Draft) -> None:
        self._handle, self._draft = handle, draft

    def __getattr__(self, name: str) -> Any:
        return getattr(self._cursor, name)

    def cursor(self) -> "DraftHandle":
        self._cursor = self._handle.cursor()
        return self

    def execute(self, sql: str, bindings: Any = None) -> None:
        self._cursor.execute(self._draft.reading(sql), bindings)
