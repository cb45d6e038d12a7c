"""Tell a published `old_row` from a candidate `new_row` by value, though their columns may differ."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from dbt_gate.dbt.dialect import Dialect
from dbt_gate.facts.tables import Column, only, without

ALIASES = ("old_row", "new_row")


@dataclass(frozen=True)
class Comparison:
    #: For `old_row` and for `new_row`, SQL for what engines can join on by hash: a digest, or a key. Equal rows tie on these.
    links: Mapping[str, Sequence[str]]
    #: The same for values, on which two rows tie exactly when their row texts are equal.
    values: Mapping[str, Sequence[str]]

    @classmethod
    def between(cls, dialect: Dialect, old: Sequence[Column], new: Sequence[Column]) -> "Comparison":
        """Making text of a value costs several times more than comparing it, so only columns that came, went or were retyped are."""
        old_types = {column.name: column.type for column in old}
        alike = [column.name for column in new if old_types.get(column.name) == column.type]

        def values_of(alias: str, columns: Sequence[Column]) -> list[str]:
            compared = [column.of(alias) for column in only(new, alike)]
            if len(alike) < max(len(old), len(new), 1):
                compared.append(Column("others", dialect.row_text(without(columns, alike), alias), "text", "text"))
            return dialect.payload(compared)

        values = {"old_row": values_of("old_row", old), "new_row": values_of("new_row", new)}
        return cls({alias: [dialect.digest_of(values[alias])] for alias in ALIASES}, values)

    def linked_by(self, dialect: Dialect, key: Sequence[Column]) -> "Comparison":
        """For columns that are compared, and are the same on both sides. A row with a NULL in them then equals no other."""
        return replace(self, links={alias: [dialect.comparable(column, alias) for column in key] for alias in ALIASES})

    @property
    def are_linked(self) -> str:
        """SQL on `old_row` and `new_row`."""
        return _all_linked(self.links["old_row"], self.links["new_row"])

    @property
    def are_equal(self) -> str:
        """SQL on `old_row` and `new_row`."""
        return f"{self.are_linked} and {self.have_equal_values}"

    @property
    def have_equal_values(self) -> str:
        """Like `are_equal`, for rows that are already joined."""
        return _all_equal(self.values["old_row"], self.values["new_row"])

    def listing(self, rows: str, alias: str) -> str:
        """A select of the rows' values, for `is_in`."""
        return f"select {self._named(alias)} from {rows} as {alias}"

    def surplus(self, old_rows: str, new_rows: str) -> str:
        """A listing of the values that the two sides have unequally often, with the new side's `surplus` and the `copies` of both."""
        names = ", ".join(self._link_names + self._value_names)
        return f"""
            select {names}, sum(side) as surplus, count(*) as copies
            from (
                select {self._named("old_row")}, -1 as side from {old_rows} as old_row
                union all
                select {self._named("new_row")}, 1 as side from {new_rows} as new_row
            ) as sides
            group by {names}
            having sum(side) <> 0"""

    def is_in(self, alias: str, listing: str) -> str:
        """SQL: the row's values are among those listed."""
        linked = _all_linked([f"listed.{name}" for name in self._link_names], self.links[alias])
        equal = _all_equal([f"listed.{name}" for name in self._value_names], self.values[alias])
        return f"exists (select 1 from {listing} as listed where {linked} and {equal})"

    @property
    def _link_names(self) -> list[str]:
        return [f"_gate_link_{number}" for number in range(len(self.links["new_row"]))]

    @property
    def _value_names(self) -> list[str]:
        return [f"_gate_value_{number}" for number in range(len(self.values["new_row"]))]

    def _named(self, alias: str) -> str:
        pairs = zip([*self.links[alias], *self.values[alias]], self._link_names + self._value_names, strict=True)
        return ", ".join(f"{value} as {name}" for value, name in pairs)


def _all_linked(lefts: Sequence[str], rights: Sequence[str]) -> str:
    return " and ".join(f"{left} = {right}" for left, right in zip(lefts, rights, strict=True))


def _all_equal(lefts: Sequence[str], rights: Sequence[str]) -> str:
    return " and ".join(f"({left}) is not distinct from ({right})" for left, right in zip(lefts, rights, strict=True))
