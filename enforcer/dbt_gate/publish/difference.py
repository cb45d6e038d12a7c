"""Find the rows that go and those that come, with as few passes over both sides as their repeats allow."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from dbt_gate.facts.tables import Column, names_of, only
from dbt_gate.publish.comparison import Comparison
from dbt_gate.warehouse.base import Engine

#: Once this share of both sides differs, picking the rows out costs more than writing the rest again.
MOST = 0.9
#: Below this many rows, nothing is gained by it.
MANY = 10_000


#: Takes a name and a select, and gives what can follow `from` to read its rows.
Keep = Callable[[str, str], str]


def as_subquery(_name: str, select: str) -> str:
    """Stands in for `Engine.scratch` where there are few rows."""
    return f"({select})"


@dataclass(frozen=True)
class Rows:
    #: Something that can follow `from`, and still needs an alias.
    sql: str
    count: int

    def __str__(self) -> str:
        return self.sql


@dataclass(frozen=True)
class Difference:
    """Putting `added` in the place of `removed` turns the old side into the new. They may have equal rows in common."""

    removed: Rows | None
    added: Rows
    #: SQL: an `old_row` is one of `removed`.
    is_removed: str
    #: How many rows the new side lacks, and how many it brings. One more copy of a row counts as one.
    gone: int
    come: int
    #: Those of `added` that are there because they differ.
    differing: str

    @property
    def swaps_all(self) -> bool:
        """Whether rows that are the same on both sides are written again too."""
        return self.added.sql != self.differing


@dataclass(frozen=True)
class Sides:
    engine: Engine
    old: Rows
    old_columns: Sequence[Column]
    new: Rows
    columns: Sequence[Column]
    #: Columns that are never NULL on the new side, and that no two of its rows share. Empty if none are known to be so.
    key: Sequence[str] = ()

    def difference(self, may_swap_all: Callable[[], bool] = lambda: False) -> Difference:
        """In scratch tables. `may_swap_all` says whether a row that is the same on both sides may be written again."""
        is_distinct = bool(self._key) or not self._may_repeat()
        return (self._by_join(may_swap_all) if is_distinct else None) or self.by_tally(self.engine.scratch)

    def by_tally(self, keep: Keep) -> Difference:
        return tally(self.engine, self._by_digest, self.old.sql, self.new.sql, keep)

    @cached_property
    def _by_digest(self) -> Comparison:
        return Comparison.between(self.engine.dialect, self.old_columns, self.columns)

    @cached_property
    def _key(self) -> list[Column]:
        """It can be joined on only while both sides have it in one type and collation."""
        key = only(self.columns, self.key)
        return key if set(names_of(key)) == set(self.key) and all(column in self.old_columns for column in key) else []

    def _may_repeat(self) -> bool:
        (digest,) = self._by_digest.links["new_row"]
        repeats = self.engine.dialect.call("repeated_digests_sql", f"{self.new.sql} as new_row", digest, "_gate_digest")
        return self.engine.count(f"({repeats}) as repeats") > 0

    def _by_join(self, may_swap_all: Callable[[], bool]) -> Difference | None:
        """For a new side without repeats. None if the old side has a row that stays more than once."""
        old, new = self.old, self.new
        comparison = self._by_digest.linked_by(self.engine.dialect, self._key) if self._key else self._by_digest
        added = self._kept("added", self.engine.unmatched(f"{new.sql} as new_row", f"{old.sql} as old_row", comparison.are_equal))
        gone = old.count - (new.count - added.count)
        if not gone:
            return Difference(None, added, "1 = 0", 0, added.count, added.sql)
        if min(gone, added.count) >= max(MANY, MOST * old.count, MOST * new.count) and may_swap_all():
            return Difference(old, new, "1 = 1", gone, added.count, added.sql)

        # Where no key has gone, the rows that go are those whose key has just been added.
        if self._key and added.count >= gone:
            is_removed = f"exists (select 1 from {added.sql} as new_row where {comparison.are_linked})"
            removed = self._kept("removed", f"select * from {old.sql} as old_row where {is_removed}")
            if removed.count == gone:
                return Difference(removed, added, is_removed, gone, added.count, added.sql)

        removed = self._kept("removed", self.engine.unmatched(f"{old.sql} as old_row", f"{new.sql} as new_row", comparison.are_equal))
        if removed.count != gone:
            return None
        # The old side may have a NULL in the key, and the digest has none.
        is_removed = self._by_digest.is_in("old_row", f"({self._by_digest.listing(removed.sql, 'old_row')})")
        return Difference(removed, added, is_removed, gone, added.count, added.sql)

    def _kept(self, name: str, select: str) -> Rows:
        table = self.engine.scratch(name, select)
        return Rows(table, self.engine.count(table))


def tally(engine: Engine, comparison: Comparison, old: str, new: str, keep: Keep) -> Difference:
    """A row stays if the other side has it as often. Otherwise all its copies are swapped.

    So `keep` may be `as_subquery`: while the columns stay, the rows that come are the same after the others are deleted.
    """
    surplus = keep("differing", comparison.surplus(old, new))
    terms = ("greatest(-surplus, 0)", "greatest(surplus, 0)", "(copies - surplus) / 2", "(copies + surplus) / 2")
    sums = ", ".join(f"coalesce(sum({term}), 0)" for term in terms)
    gone, come, old_copies, new_copies = map(int, engine.rows(f"select {sums} from {surplus} as differing")[0])

    is_removed, is_added = comparison.is_in("old_row", surplus), comparison.is_in("new_row", surplus)
    removed = Rows(keep("removed", f"select * from {old} as old_row where {is_removed}"), old_copies) if old_copies else None
    added = Rows(keep("added", f"select * from {new} as new_row where {is_added}"), new_copies)
    return Difference(removed, added, is_removed, gone, come, added.sql)
