"""Count things in a table. Every query reads a bounded number of rows, and only counts and labels leave the warehouse."""

from collections.abc import Sequence
from dataclasses import dataclass

from dbt_gate.facts.tables import Column, column_list
from dbt_gate.warehouse.base import Engine

#: Rules are guessed from this many rows, where every column is sorted, and then tried on more, where none is.
GUESSED_FROM = 20_000
MOST_COLUMNS = 200


@dataclass(frozen=True)
class Spread:
    """One column, in the rows that rules are guessed from."""

    column: Column
    filled: int
    distinct: int


@dataclass(frozen=True)
class KeyCounts:
    rows: int
    missing: int
    #: Rows that repeat another in every column.
    retries: int
    #: Rows that repeat another's key and differ from it.
    conflicts: int


@dataclass(frozen=True)
class Profiler:
    engine: Engine
    table: str
    columns: Sequence[Column]
    limit: int

    def first(self, limit: int, columns: Sequence[Column]) -> str:
        return f"(select {column_list(columns)} from {self.table} limit {min(limit, self.limit)}) as head"

    def counts(self, measures: Sequence[str], rows: str) -> list[int]:
        return [int(count) for count in self.engine.rows(f"select {', '.join(measures)} from {rows}")[0]]

    def spreads(self) -> tuple[int, list[Spread]]:
        columns = [column for column in self.columns if column.kind not in ("json", "nested")][:MOST_COLUMNS]
        measures = [each for column in columns for each in (f"count({column.sql})", f"count(distinct {self.comparable(column)})")]
        rows, *counts = self.counts(["count(*)", *measures], self.first(GUESSED_FROM, columns or self.columns))
        return rows, list(map(Spread, columns, counts[::2], counts[1::2]))

    def comparable(self, column: Column) -> str:
        """Some types, such as PostgreSQL's point and xml, have no order."""
        dialect = self.engine.dialect
        return dialect.canonical_text(column, "head") if column.kind in ("other", "nested") else dialect.comparable(column, "head")

    def distinct(self, columns: Sequence[Column], limit: int) -> str:
        values = ", ".join(f"{self.comparable(column)} as value_{n}" for n, column in enumerate(columns))
        return f"(select count(*) from (select distinct {values} from {self.first(limit, columns)}) as different)"

    def distinct_counts(self, keys: Sequence[Sequence[Column]]) -> list[int]:
        return self.counts([self.distinct(key, GUESSED_FROM) for key in keys], "(select 1 as one) as one_row")

    def key_counts(self, key: Sequence[Column]) -> KeyCounts:
        missing = breaches(" or ".join(f"{column.sql} is null" for column in key))
        rows, unkeyed, keys = self.counts(["count(*)", missing, self.distinct(key, self.limit)], self.first(self.limit, key))
        # Comparing whole rows is the costly part, and only needed where a key repeats.
        different = rows if keys == rows else int(self.engine.rows(f"select {self.distinct(self.columns, self.limit)}")[0][0])
        return KeyCounts(rows, unkeyed, rows - different, max(0, different - keys))

    def labels(self, column: Column, most: int) -> list[str]:
        value = self.engine.dialect.call("as_text", column.sql)
        select = f"select distinct substr({value}, 1, 100) from {self.first(self.limit, [column])} where {column.sql} is not null"
        return sorted(label for (label,) in self.engine.rows(f"{select} limit {most + 1}"))

    def breaking(self, conditions: Sequence[str]) -> tuple[int, list[int]]:
        """The rows read, and how many of them meet each condition."""
        rows, *counts = self.counts(["count(*)", *map(breaches, conditions)], self.first(self.limit, self.columns))
        return rows, counts

    def orphans(self, column: Column, parent: str, field: Column) -> tuple[int, int, bool] | None:
        """Rows with a value, those whose value the parent lacks, and whether the parent repeats one. None if the parent is too large."""
        known = f"(select {field.sql} as known from {parent} limit {self.limit + 1}) as parent"
        size, repeats = self.counts(["count(*)", "count(known) - count(distinct known)"], known)
        if size > self.limit:
            return None
        join = f"left join (select distinct known from {known}) as found on found.known = head.{column.sql}"
        filled, found = self.counts([f"count(head.{column.sql})", "count(found.known)"], f"{self.first(self.limit, [column])} {join}")
        return filled, filled - found, repeats > 0


def breaches(condition: str) -> str:
    return f"count(case when {condition} then 1 end)"
