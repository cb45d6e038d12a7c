"""What engines share that have no transaction over several tables, but can change one view in one step."""

from abc import abstractmethod
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager

from dbt_gate.facts.tables import Column, Table
from dbt_gate.warehouse.lease import Lease, ViewEngine

#: The column that says which part a row is in. A part is written once, and never changed.
#: A Hive metastore cannot filter by a name that starts with `_`, as our other columns do.
PART = "dbt_gate_part"
SUCCESSOR = "__gate_next"


class VersioningEngine(ViewEngine):
    strategy = "versioned"

    @contextmanager
    def transaction(self, keep: bool = True) -> Iterator[None]:
        """Nothing can be undone here. This only bounds the life of the lock and of scratch tables."""
        self.writes = keep
        with ExitStack() as self.at_the_end:
            yield

    def lock_ledger(self, ledger: Table) -> None:
        if not self.writes:
            return
        self.ensure_schema(ledger)
        self.lease = self.at_the_end.enter_context(Lease(self))
        for name in self.names_beside(ledger):
            if name.endswith(SUCCESSOR):
                self.finish_swap(self.dialect.gate_table(name.removesuffix(SUCCESSOR)))

    def replace_rows(self, table: Table, where: str, rows: Sequence[Mapping[str, object]]) -> None:
        """There may be no DELETE, and an overwrite that is cut short loses every row. So the table is made again, aside."""
        successor, columns = self.successor_of(table), self.dialect.columns_of(table)
        self.create(successor, {}, payload=columns)
        self.comment_as_personal(successor)
        given = self.select_of([{column.name: row[column.name] for column in columns} for row in rows])
        self.insert_select(successor, columns, f"select * from {table} where not ({where}) union all {given}", "true", small=True)
        self.lease.confirm()
        self.run(f"drop table {table}")
        self.finish_swap(table)

    def successor_of(self, table: Table) -> Table:
        return self.dialect.table(table.database, table.schema, table.name + SUCCESSOR)

    def finish_swap(self, table: Table) -> None:
        """The successor is whole if, and only if, the table is gone."""
        successor = self.successor_of(table)
        self.run(f"drop table {successor}" if self.exists(table) else f"alter table {successor} rename to {table}")

    def select_of(self, rows: Sequence[Mapping[str, object]]) -> str:
        values = ",\n    ".join(f"({self.literals(row.values())})" for row in rows)
        return f"select * from (values\n    {values}\n) as given ({', '.join(rows[0])})"

    @abstractmethod
    def describe_view(self, view: Table, description: str) -> None: ...

    @abstractmethod
    def create_in_parts(self, table: Table, columns: Sequence[Column], filtered_by: Sequence[Column]) -> None:
        """A table with the text column PART too, laid out so that a filter on that or on `filtered_by` skips other rows."""

    @abstractmethod
    def insert_select(self, table: Table, columns: Sequence[Column], select: str, written: str, small: bool = False) -> None:
        """`written` is a condition that the table's rows meet only once this insert is done. With it, sending it twice does no harm."""

    @abstractmethod
    def is_view(self, table: Table) -> bool: ...

    @abstractmethod
    def set_seal(self, view: Table, seal: str | None) -> None: ...

    @abstractmethod
    def parts_of(self, table: Table) -> list[dict[str, str]]:
        """The values of PART and the `filtered_by` columns that the table has rows for."""

    @abstractmethod
    def drop_parts(self, table: Table, parts: Collection[str], **only: str) -> None:
        """`only` gives values of `filtered_by` columns."""

    @abstractmethod
    def is_listed(self, part: str, parts: str, failure: str) -> str:
        """SQL: `part` is in the comma-separated text `parts`. If that is NULL, the query fails and says `failure`."""
