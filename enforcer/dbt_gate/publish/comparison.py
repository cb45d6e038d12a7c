"""Tell a published `old_row` from a candidate `new_row` by value, though their columns may differ."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from dbt_gate.dbt.dialect import Dialect
from dbt_gate.facts.tables import Column, only, without


@dataclass(frozen=True)
class Comparison:
    #: For `old_row` and for `new_row`, SQL for a digest and then for values. Two rows tie on these exactly when their row texts are equal.
    values: Mapping[str, Sequence[str]]

    @classmethod
    def between(cls, dialect: Dialect, old: Sequence[Column], new: Sequence[Column]) -> "Comparison":
        """Making text of a value costs several times more than comparing it, so only columns that came, went or were retyped are."""
        old_types = {column.name: column.type for column in old}
        alike = [column.name for column in new if old_types.get(column.name) == column.type]

        def values_of(alias: str, columns: Sequence[Column]) -> list[str]:
            others = Column("others", dialect.row_text(without(columns, alike), alias), "text", "text")
            values = dialect.payload([*(column.of(alias) for column in only(new, alike)), others])
            return [dialect.digest_of(values), *values]

        return cls({"old_row": values_of("old_row", old), "new_row": values_of("new_row", new)})

    @property
    def names(self) -> list[str]:
        return [f"_gate_value_{number}" for number in range(len(self.values["new_row"]))]

    def surplus(self, old_rows: str, new_rows: str) -> str:
        """A select of the values that the two sides have unequally often, with the new side's `surplus`."""
        old, new = (", ".join(map(" as ".join, zip(self.values[alias], self.names, strict=True))) for alias in ("old_row", "new_row"))
        names = ", ".join(self.names)
        return f"""
            select {names}, sum(side) as surplus
            from (
                select {old}, -1 as side from {old_rows} as old_row
                union all
                select {new}, 1 as side from {new_rows} as new_row
            ) as sides
            group by {names}
            having sum(side) <> 0"""

    def is_in(self, alias: str, surplus: str) -> str:
        """SQL: the row's values are in a table that `surplus` made. The digest is never NULL, so that engines can join on it by hash."""
        (digest, own_digest), *pairs = zip(self.names, self.values[alias], strict=True)
        same = " and ".join(f"listed.{name} is not distinct from ({value})" for name, value in pairs)
        return f"exists (select 1 from {surplus} as listed where listed.{digest} = {own_digest} and {same})"
