"""Read and blank tables that keep a model's rows from earlier builds, whose columns may have changed since."""

from collections.abc import Mapping, Sequence

from dbt_gate.facts.tables import Column, Table, names_of, without
from dbt_gate.warehouse.transactional import TransactionalEngine


def is_ours(column: Column) -> bool:
    return column.name.startswith("_gate_")


def is_blank(columns: Sequence[Column]) -> str:
    """SQL: the row has no value in any of the columns."""
    return f"({' and '.join(f'{column.sql} is null' for column in columns)})"


class Copies:
    def __init__(self, engine: TransactionalEngine) -> None:
        self.engine = engine
        self._columns: dict[Table, list[Column]] = {}
        self._unfit: dict[tuple[Table, Column], list[str]] = {}

    def columns_of(self, table: Table) -> list[Column]:
        if table not in self._columns:
            self._columns[table] = self.engine.dialect.columns_of(table)
        return self._columns[table]

    def forget(self, table: Table) -> None:
        """Call it when the table's columns have changed."""
        self._columns.pop(table, None)

    def payload_of(self, table: Table) -> list[Column]:
        return [column for column in self.columns_of(table) if not is_ours(column)]

    def typed(self, table: Table, columns: Sequence[Column]) -> str:
        """A select list on the table, called `kept`, that gives `columns` in their own types.

        A column that the table lacks is NULL. So is a value that does not fit, and `_gate_unfit` then has its column's name in brackets.
        """
        engine = self.engine
        stored = {column.name: column for column in self.payload_of(table)}
        values, unfit_names = [], ["''"]
        for column in columns:
            old = stored.get(column.name)
            if old is None:
                value = "null"
            elif old.type == column.type:
                value = old.of("kept").sql
            else:
                value = engine.dialect.canonical_text(old, "kept")
                if unfit := self._unfit_texts(table, value, column):
                    is_unfit = f"{value} in ({engine.literals(unfit)})"
                    unfit_names.append(f"case when {is_unfit} then {engine.literal(f'[{column.name}]')} else '' end")
                    value = f"case when not {is_unfit} then {value} end"
            values.append(f"cast({value} as {column.type}) as {column.sql}")
        return f"{', '.join(values)}, concat({', '.join(unfit_names)}) as _gate_unfit"

    def ours(self, table: Table, kinds: Mapping[str, str]) -> str:
        """A select list of columns of ours, with NULL for those that the table lacks."""
        stored = names_of(self.columns_of(table))
        return ", ".join(name if name in stored else f"cast(null as {self.engine.types[kind]}) as {name}" for name, kind in kinds.items())

    def _unfit_texts(self, table: Table, text: str, column: Column) -> list[str]:
        if (table, column) not in self._unfit:
            self._unfit[table, column] = self.engine.unfit_texts(f"select {text} as value from {table} as kept", column)
        return self._unfit[table, column]

    def blank(self, table: Table, where: str, at: str, keep: Sequence[str] = ()) -> None:
        """Remove payloads, and leave the trail. `at` is SQL for the time, which a table with `_gate_purged_at` keeps."""
        blanks = {column.sql: "null" for column in without(self.payload_of(table), keep)}
        if "_gate_purged_at" in names_of(self.columns_of(table)):
            blanks["_gate_purged_at"] = at
        self.engine.update(table, blanks, where)
