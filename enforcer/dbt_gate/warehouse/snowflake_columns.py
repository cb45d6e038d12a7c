"""Columns on Snowflake. One comes before the commit and goes after it, so that the table can hold either version meanwhile.

A *working copy* is a temporary clone that stands in for a table during a transaction. It takes each change at once, so queries see them.
The plan gives the table the same columns, and the transaction the copy's rows.
"""

import re
from abc import ABC
from collections.abc import Container, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace

from dbt_gate.dbt.connection import Row
from dbt_gate.errors import GateError
from dbt_gate.facts.tables import Column, Constraint, Table, column_list, definitions_of, only
from dbt_gate.warehouse.commit_plan import Statement
from dbt_gate.warehouse.snowflake_session import SnowflakeSession, name_of, table_kind
from dbt_gate.warehouse.transactional import Conversion

#: In what `get_ddl` gives.
_PROTECTED = re.compile(r"(?i)\bwith (?:[a-z]+ ){1,2}policy\b|\bwith tag\b")
_NUMBER = re.compile(r"NUMBER\((\d+),(\d+)\)")
_TEXT = "VARCHAR"


class SnowflakeColumns(SnowflakeSession, ABC):
    @contextmanager
    def transaction(self, keep: bool = True) -> Iterator[None]:
        #: By working copy: the table that it stands for, and its columns that are retyped. Only one that is written is in `_changed`.
        self._originals: dict[Table, Table] = {}
        self._changed: dict[Table, list[Conversion]] = {}
        with super().transaction(keep):
            yield

    # Working copies

    def working_copies(self, tables: Sequence[Table], present: Container[Table]) -> list[Table]:
        copies = {self.temporary_name(): table for table in tables}
        for copy, table in copies.items():
            if table in present:
                self.run(f"create temporary table {copy} clone {table}")
        self._originals |= copies
        return list(copies)

    def copy_to_convert(self, table: Table, conversions: Sequence[Conversion]) -> Table:
        return self.working_copies([table], [table])[0] if self._beyond_precision(table, conversions) else table

    def _original(self, table: Table) -> Table:
        return self._originals.get(table, table)

    def create(self, table: Table, columns: Mapping[str, str], indexes: Sequence[str] = (), payload: Sequence[Column] = ()) -> None:
        if table not in self._originals:
            return super().create(table, columns, indexes, payload)
        definition = f"({definitions_of([*payload, *self.typed(columns)])})"
        self.run(f"create temporary table {table} {definition}")
        self.plan.before.append(Statement(table, f"create {table_kind(transient=bool(payload))} {self._original(table)} {definition}"))

    def comment_as_personal(self, table: Table) -> None:
        if table not in self._originals:
            return super().comment_as_personal(table)
        notice = self.literal(self.dialect.call("personal_data_notice"))
        self.plan.before.append(Statement(table, f"comment on table {self._original(table)} is {notice}"))

    def write(self, table: Table, sql: str) -> None:
        if table not in self._originals:
            return super().write(table, sql)
        self.run(sql)
        self._changed.setdefault(table, [])

    def prepare_commit(self) -> None:
        super().prepare_commit()
        for copy, conversions in self._changed.items():
            table, columns = self._original(copy), self.dialect.columns_of(copy)
            as_text = self._retype_ahead(table, copy, conversions) if conversions else ()
            values = ", ".join(self._text_of(column) if column.name in as_text else column.sql for column in columns)
            self.delete(table, "true")
            self.write(table, f"insert into {table} ({column_list(columns)}) select {values} from {copy}")

    # Adding and dropping

    def prepare_to_alter(self, table: Table) -> None:
        """Readers never wait."""

    def add_column(self, table: Table, column: Column) -> None:
        self._alter_ahead(table, f"add column {column.sql} {column.collated_type}", undo=f"drop column if exists {column.sql}")

    def _alter_ahead(self, table: Table, change: str, undo: str) -> None:
        original = self._original(table)
        if original != table:
            self.run(f"alter table {table} {change}")
        self.plan.before.append(Statement(original, f"alter table {original} {change}", f"alter table {original} {undo}"))

    def drop_column(self, table: Table, column: Column) -> None:
        original = self._original(table)
        if original != table:
            self.run(f"alter table {table} drop column {column.sql}")
        self._allow_null(original, [column.name])
        if re.search(rf"(?i)\b{re.escape(column.name)}\b", self.listed(original, "clustering_key")[0] or ""):
            self.ddl_after(original, f"alter table {original} drop clustering key")
        self.ddl_after(original, f"alter table {original} drop column if exists {column.sql}")

    def drop_constraints(self, table: Table, constraints: Sequence[Constraint]) -> None:
        """Snowflake enforces no other kind."""
        self._allow_null(table, [each.columns[0] for each in constraints if each.kind == "not null"])

    def _allow_null(self, table: Table, names: Sequence[str]) -> None:
        columns = zip(self.dialect.columns_of(table), self.rows(f"describe table {table}"), strict=True) if names else ()
        for column, (_, _, _, takes_null, *_) in columns:
            if column.name in names and takes_null == "N":
                self.plan.before.append(Statement(table, f"alter table {table} alter column {column.sql} drop not null"))

    # Retyping

    def loses_value(self, sql: str, old: Column, new: Column) -> str:
        there = replace(new, sql=self.dialect.converted(replace(old, sql=sql), new, "UTC"))
        return f"{self.dialect.converted(there, old, 'UTC')} is distinct from {sql}"

    def retype_column(self, table: Table, column: Column) -> None:
        (old,) = only(self.dialect.columns_of(table), [column.name])
        conversions = [(replace(column, type=_TEXT, kind="text"), self._text_of(old))]
        self.prepare_to_convert(table, conversions)
        self.convert_columns(table, conversions)

    def prepare_to_convert(self, table: Table, conversions: Sequence[Conversion]) -> None:
        original = self._original(table)
        if original != table and self.is_protected(original):
            changes = ", ".join(f"{column.sql} {column.collated_type}" for column, _ in self._beyond_precision(table, conversions))
            raise GateError(f"{original.label} would lose its policies or tags if it were made again for {changes}. Retype that by hand.")

    def convert_columns(self, table: Table, conversions: Sequence[Conversion]) -> None:
        """Snowflake cannot give a column another kind of type, so the table is made again."""
        if table in self._originals:
            self.run(f"create or replace temporary table {table} {filled(self.dialect.collated_columns_of(table), table, conversions)}")
            self._changed.setdefault(table, []).extend(conversions)
            return
        for column, _ in conversions:
            self._change_precision(table, column)

    def _beyond_precision(self, table: Table, conversions: Sequence[Conversion]) -> list[Conversion]:
        """The conversions that change more than a number's precision."""
        columns = self.dialect.columns_of(table) if conversions else []
        scales = {column.name: _digits_of(column)[1] for column in columns if _NUMBER.fullmatch(column.type)}
        return [(new, value) for new, value in conversions if not _NUMBER.fullmatch(new.type) or _digits_of(new)[1] != scales.get(new.name)]

    def _change_precision(self, table: Table, new: Column) -> None:
        """In place, and at a time when the table's rows fit both types."""
        (old,) = only(self.dialect.columns_of(table), [new.name])
        change = f"alter column {new.sql} set data type {new.type}"
        if _digits_of(new) > _digits_of(old):
            self._alter_ahead(table, change, undo=f"alter column {old.sql} set data type {old.type}")
        else:
            self.ddl_after(table, f"alter table {table} {change}")

    def _retype_ahead(self, table: Table, copy: Table, wanted: Sequence[Conversion]) -> set[str]:
        """Give the old rows their new types. A column whose old values would not survive that is text until the commit: give those."""
        columns = self.dialect.collated_columns_of(table)
        conversions, as_text = [], set()
        for new, value in wanted:
            (old,) = only(columns, [new.name])
            if new.type != _TEXT and self.has_rows(f"{table} where {self.loses_value(old.sql, old, new)}"):
                as_text.add(new.name)
                new, value = replace(new, type=_TEXT, collation=None), self._text_of(old)
            conversions.append((new, value))

        kept = self._keep_aside(table)
        self.take(Statement(table, self.made_again(table, columns, kept, conversions), undo=self.made_again(table, columns, kept)))
        finishing = [Statement(kept, f"drop table if exists {kept}")]
        if as_text:
            final = self._keep_aside(copy)
            finishing.append(Statement(table, self.made_again(table, self.dialect.collated_columns_of(copy), final)))
            finishing.append(Statement(final, f"drop table if exists {final}"))
        self.plan.after[:0] = finishing
        return as_text

    def _text_of(self, column: Column) -> str:
        return self.dialect.converted(column, replace(column, type=_TEXT, kind="text"), "UTC")

    def _keep_aside(self, table: Table) -> Table:
        """Unlike a temporary table, this copy outlasts a kill."""
        spare = self.spare_table()
        self.take(Statement(spare, f"create transient table {spare} clone {table}", f"drop table if exists {spare}"))
        return spare

    # Making a table again

    def made_again(self, table: Table, columns: Sequence[Column], rows: Table, conversions: Sequence[Conversion] = ()) -> str:
        """One statement. The table keeps its grants and its comment."""
        is_transient, comment = self.listed(table, "is_transient, comment")
        options = f" copy grants comment = {self.literal(comment or '')}"
        return f"create or replace {table_kind(is_transient == 'YES')} {table} {filled(columns, rows, conversions, options)}"

    def is_protected(self, table: Table) -> bool:
        return bool(_PROTECTED.search(self.definition_of(table)))

    def definition_of(self, table: Table) -> str:
        """`get_ddl` takes a view for a table."""
        return str(self.rows(f"select get_ddl('table', {self.literal(table.sql)})")[0][0])

    def listed(self, table: Table, columns: str) -> Row:
        return self.rows(f"select {columns} from {self.listing(table)} and table_name = {self.literal(name_of(table)[2])}")[0]


def _digits_of(number: Column) -> list[int]:
    """Its precision and its scale."""
    return [int(digits) for digits in re.findall(r"\d+", number.type)]


def filled(columns: Sequence[Column], rows: Table | str, conversions: Sequence[Conversion] = (), options: str = "") -> str:
    """What follows a table's name, to create it from `rows` with some columns retyped."""
    changed = {column.name: (column, value) for column, value in conversions}
    pairs = [changed.get(column.name, (column, column.sql)) for column in columns]
    values = ", ".join(f"{value} as {column.sql}" for column, value in pairs)
    return f"({definitions_of(column for column, _ in pairs)}){options} as select {values} from {rows}"
