"""The change set: each mode says which published rows are in its scope, and all else follows from *removed* and *added*."""

from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import cached_property

from dbt_gate.facts.product import Model, Publish
from dbt_gate.facts.publication import Publication
from dbt_gate.facts.stamp import Stamp
from dbt_gate.facts.tables import Column, Table, names_of, only, without
from dbt_gate.publish.comparison import Comparison
from dbt_gate.publish.schema import SchemaChange
from dbt_gate.warehouse.base import Engine


@dataclass
class ChangeSet:
    """SQL here calls a published row `old_row` and a candidate row `new_row`. Rows stay in the warehouse."""

    engine: Engine
    model: Model
    publish: Publish
    stamp: Stamp
    #: The table's last publication, if it has one and is there.
    previous: Publication | None
    exists: bool

    @property
    def table(self) -> Table:
        return self.publish.table

    @property
    def candidate(self) -> Table:
        assert self.model.candidate
        return self.model.candidate

    @cached_property
    def columns(self) -> list[Column]:
        return self.engine.dialect.columns_of(self.candidate)

    @cached_property
    def old_columns(self) -> list[Column]:
        return self.engine.dialect.columns_of(self.table) if self.exists else []

    @cached_property
    def schema(self) -> SchemaChange:
        if not self.exists:
            return SchemaChange()
        last = self.previous.columns if self.previous else names_of(self.old_columns)
        return SchemaChange.between(self.old_columns, self.columns, last, removes=self.publish.mode == "replace")

    @property
    def by_key(self) -> bool:
        return self.publish.mode in ("append", "merge")

    @cached_property
    def same_key(self) -> str:
        """SQL: `old_row` and `new_row` have one key."""
        return self.engine.dialect.same_key(self.stamp.traits.key, self.old_columns, self.columns)

    @property
    def key_in_candidate(self) -> str:
        return f"exists (select 1 from {self.candidate} as new_row where {self.same_key})"

    def in_window(self, alias: str) -> str:
        (column,) = only(self.columns, [self.stamp.traits.window_column])
        if alias == "old_row" and column.name not in names_of(self.old_columns):
            return "1 = 0"
        return self.engine.dialect.window_filter(column.of(alias).sql, self.stamp.window)

    @cached_property
    def moved_scope(self) -> str | None:
        """In window mode, the published rows of other days whose keys the candidate has, if there can be any."""
        if self.exists and self.publish.mode == "window" and self.stamp.traits.unique:
            return f"not coalesce({self.in_window('old_row')}, false) and {self.key_in_candidate}"
        return None

    @cached_property
    def scopes(self) -> dict[str, int]:
        """Conditions on `old_row`, with their row counts, that together give the rows that the candidate stands in for.

        They are kept apart since an `or` between them would scan all of history.
        """
        if not self.exists:
            return {}
        own = self.key_in_candidate if self.by_key else self.in_window("old_row") if self.publish.mode == "window" else "1 = 1"
        with self.engine.seeking():
            counts = {scope: self.engine.count(f"{self.table} as old_row where {scope}") for scope in (own, self.moved_scope) if scope}
        return {scope: count for scope, count in counts.items() if count}

    def is_keyed(self, scope: str) -> bool:
        """Whether the scope's rows are found by the candidate's keys."""
        return self.by_key or scope == self.moved_scope

    def reaching(self, scope: str) -> AbstractContextManager[None]:
        """Around a statement that joins one scope's rows to others."""
        return self.engine.seeking() if self.is_keyed(scope) else nullcontext()

    @cached_property
    def comparison(self) -> Comparison:
        """A published row stays if the candidate has an equal one as often."""
        ignored = self.stamp.traits.ignore if self.publish.mode == "append" else ()
        old = only(self.old_columns, names_of([*self.columns, *self.schema.removed]))
        return Comparison.between(self.engine.dialect, without(old, ignored), without(self.columns, ignored))

    @cached_property
    def in_scope(self) -> str:
        """The published rows in scope, as something that can follow `from`."""
        rows = " union all ".join(f"select * from {self.table} as old_row where {scope}" for scope in self.scopes)
        if not any(map(self.is_keyed, self.scopes)):
            return f"({rows})"
        # Looking rows up by key is the costly part, so it is done once.
        with self.engine.seeking():
            return self.engine.scratch("in_scope", rows)

    @cached_property
    def differing(self) -> str:
        """A table of each row that the two sides have unequally often, and the candidate's surplus."""
        return self.engine.scratch("differing", self.comparison.surplus(self.in_scope, self.candidate.sql))

    @cached_property
    def removed(self) -> str | None:
        """The published rows that go, with the table's old columns. None if there is nothing in scope."""
        if not self.scopes:
            return None
        return self.engine.scratch("removed", f"select * from {self.in_scope} as old_row where {self.is_removed}")

    @property
    def is_removed(self) -> str:
        """SQL: an `old_row` in scope goes."""
        return self.comparison.is_in("old_row", self.differing)

    @cached_property
    def added(self) -> str:
        """The candidate rows that come."""
        if not self.scopes:
            return self.candidate.sql
        rows = f"select * from {self.candidate} as new_row where {self.comparison.is_in('new_row', self.differing)}"
        return self.engine.scratch("added", rows)

    @cached_property
    def removed_count(self) -> int:
        return self.engine.count(self.removed) if self.removed else 0

    @cached_property
    def added_count(self) -> int:
        return self.engine.count(self.added) if self.scopes else self.stamp.counts.accepted

    @property
    def clears_scope(self) -> bool:
        return self.removed_count == sum(self.scopes.values())

    @property
    def changes_table(self) -> bool:
        return bool(self.removed_count or self.added_count or self.schema or not self.exists)
