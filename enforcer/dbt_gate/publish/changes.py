"""The change set: a mode says which published rows are in its scope, and all else follows from *removed* and *added*."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from dbt_gate.facts import Json
from dbt_gate.facts.impact import GUARDED, Ownership
from dbt_gate.facts.product import Model, Publish
from dbt_gate.facts.publication import Identity, Publication
from dbt_gate.facts.stamp import BuiltFor, Stamp
from dbt_gate.facts.tables import Column, Table, names_of, only, without
from dbt_gate.publish.difference import Difference, Rows, Sides, as_subquery
from dbt_gate.publish.rows import RowChange
from dbt_gate.publish.schema import SchemaChange
from dbt_gate.warehouse.base import Engine
from dbt_gate.warehouse.transactional import FEW_ROWS, TransactionalEngine


@dataclass(frozen=True)
class RowScope:
    """Published rows that the batch stands in for. The package's publish/modes.sql says which."""

    #: `table`, `window`, `periods`, `key`, `retracted` or `moved`.
    name: str
    #: Conditions on `old_row`.
    inside: str
    outside: str
    #: The columns by which its rows are found from the batch's, if they are.
    key: tuple[str, ...]


@dataclass
class ChangeSet:
    """SQL here calls a published row `old_row` and a row of the batch `new_row`. Rows stay in the warehouse."""

    engine: Engine
    model: Model
    publish: Publish
    stamp: Stamp
    ownership: Ownership
    #: The model's last publication, whatever has become of its table.
    last: Publication | None
    #: Whether the batch is one window's rows.
    is_one_window: bool = False
    #: The views that are published with it, and so cannot be in its way.
    replaced_views: Sequence[Table] = ()

    @property
    def table(self) -> Table:
        return self.publish.table

    @property
    def plan(self) -> BuiltFor:
        return self.stamp.plan

    @property
    def exists(self) -> bool:
        return self.ownership != "none"

    @property
    def previous(self) -> Publication | None:
        """The last publication, if it is about the table that is there."""
        return self.last if self.ownership == "ours" else None

    @cached_property
    def identity(self) -> Identity:
        plan, traits = self.plan, self.stamp.traits
        zone = self.stamp.window.zone if self.is_one_window else None
        return Identity(plan.mode, plan.key, traits.grains, traits.window_column, zone)

    @property
    def identity_before(self) -> Identity | None:
        return self.previous.identity if self.previous else None

    @cached_property
    def has_history(self) -> bool:
        return self.ownership in GUARDED and self._first_rows > 0

    @cached_property
    def _first_rows(self) -> int:
        """The published rows, counted up to just past `FEW_ROWS`."""
        return self.engine.count(f"(select 1 as one from {self.old_rows} limit {FEW_ROWS + 1}) as first_rows")

    @cached_property
    def _is_small(self) -> bool:
        """Whether subqueries serve in place of scratch tables. They read the table as it is, so its columns must stay."""
        is_in_place = isinstance(self.engine, TransactionalEngine)
        return is_in_place and not self.schema and not self.schema.renamed and max(self._first_rows, self.arriving_count) <= FEW_ROWS

    @property
    def candidate(self) -> Table:
        assert self.model.candidate
        return self.model.candidate

    @property
    def source(self) -> Table:
        """The table whose rows take the place of those in scope: the batch, or what dbt's strategy made of it."""
        return self.engine.dialect.gate_table("merged", self.model) if self.plan.merged else self.candidate

    @cached_property
    def arriving(self) -> str:
        """A table of the rows that readers get: all but those that only delete their key."""
        if not self.plan.delete_when:
            return self.source.sql
        rows = self.engine.dialect.call("arriving_rows", self._for_macros["stamp"])
        return self.engine.scratch("arriving", f"select * from {rows} as new_row")

    @cached_property
    def arriving_count(self) -> int:
        return self.stamp.counts.accepted if self.arriving == self.candidate.sql else self.engine.count(self.arriving)

    @cached_property
    def old_rows(self) -> str:
        """What readers have, as something that can follow `from`. A view may give other rows each time, so it is read once."""
        return self.engine.scratch("view", f"select * from {self.table}") if self.ownership == "view" else self.table.sql

    @cached_property
    def columns(self) -> list[Column]:
        """The columns of the arriving rows."""
        return self.engine.dialect.collated_columns_of(self.source) if self.plan.merged else self.batch_columns

    @cached_property
    def batch_columns(self) -> list[Column]:
        return self.engine.dialect.collated_columns_of(self.candidate)

    @cached_property
    def old_columns(self) -> list[Column]:
        return self.engine.dialect.collated_columns_of(self.table) if self.exists else []

    @cached_property
    def matched_columns(self) -> list[Column]:
        """The table's columns as the batch is matched with them: a renamed window column is there under its new name too."""
        before = self.identity_before
        if before is None or self.plan.whole:
            return self.old_columns
        matched = self.engine.dialect.call("with_renamed", self.old_columns, self.columns, before.column, self.identity.column)
        return [Column(**each) for each in matched]

    @cached_property
    def schema(self) -> SchemaChange:
        if not self.exists:
            return SchemaChange()
        last = self.previous.columns if self.previous else names_of(self.old_columns)
        schema = SchemaChange.between(self.old_columns, self.columns, last, self.plan.sets_columns, self.identity)
        for renamed in without(self.matched_columns, names_of(self.old_columns)):
            (old,) = (column for column in self.old_columns if column.sql == renamed.sql)
            return replace(schema, renamed=(old, only(self.columns, [renamed.name])[0]))
        return schema

    @cached_property
    def views_to_clear(self) -> list[str]:
        """The views that cannot stay as they are, as `schema.name`."""
        pinning = self.engine.views_pinning(self.table) if self.ownership == "view" else []
        replaced = [*filter(None, [self.model.node.next_version]), *self.replaced_views]
        return sorted({*pinning, *self.schema.views_in_the_way(self.engine, self.table, replaced)})

    @cached_property
    def _for_macros(self) -> Json:
        stamp: Json = {name: vars(getattr(self.stamp, name)) for name in ("traits", "repairs", "publish")}
        stamp |= {"candidate": self.candidate.sql, "window": self.stamp.window.to_json()}
        return {"stamp": stamp, "columns": list(map(vars, self.batch_columns)), "old_columns": list(map(vars, self.matched_columns))}

    @property
    def is_retracted(self) -> str:
        """SQL: `old_row` came from a repair that its owner has withdrawn or replaced."""
        return self.engine.dialect.call("is_excepted", self._for_macros, "retract") or "1 = 0"

    def in_window(self, alias: str) -> str:
        return str(self.engine.dialect.call("in_published_window", self._for_macros, alias))

    @cached_property
    def scopes(self) -> dict[RowScope, int]:
        """The scopes that have published rows, with their row counts."""
        if not self.exists:
            return {}
        counts = {
            scope: self._first_rows if scope.name == "table" and self._is_small else self.engine.count(f"({rows}) as in_scope")
            for scope, rows in self._rows_by_scope.items()
        }
        return {scope: count for scope, count in counts.items() if count}

    @cached_property
    def _rows_by_scope(self) -> dict[RowScope, str]:
        """A select for each scope."""
        listed = self.engine.dialect.call("scopes_of", self._for_macros)
        scopes = [RowScope(**scope | {"key": tuple(scope["key"])}) for scope in listed]
        return {scope: self._rows_in(scope) for scope in scopes}

    def _rows_in(self, scope: RowScope) -> str:
        if scope.name in ("table", "window", "periods") or self._is_small:
            return f"select * from {self.old_rows} as old_row where {scope.inside}"
        # Looking rows up in all of history is the costly part, so it is done once.
        key = only(self.batch_columns, scope.key)
        is_unchanged = all(column in self.old_columns for column in key)
        with self.engine.seeking():
            near = self.engine.narrowed(self.old_rows, self.candidate, key) if key and is_unchanged else self.old_rows
            found = self.engine.scratch("in_scope", f"select * from {near} as old_row where {scope.inside}")
        return f"select * from {found}"

    @property
    def in_scope(self) -> str:
        """The published rows in scope, as something that can follow `from`."""
        return f"({' union all '.join(self._rows_by_scope[scope] for scope in self.scopes)})"

    @cached_property
    def difference(self) -> Difference:
        arriving = Rows(self.arriving, self.arriving_count)
        if not self.scopes:
            return Difference(None, arriving, "1 = 0", 0, arriving.count, arriving.sql)
        ignored = self.engine.dialect.call("ignored_by", self._for_macros["stamp"])
        compared = without(only(self.old_columns, names_of([*self.columns, *self.schema.removed])), ignored)
        in_scope = Rows(self.in_scope, sum(self.scopes.values()))
        sides = Sides(self.engine, in_scope, compared, arriving, without(self.columns, ignored), self._grain)
        if self.ownership == "view":
            # A commit plan may read the view again once the tables under it have changed. So none of its rows stays.
            return replace(sides.difference(), removed=in_scope, added=arriving, is_removed="1 = 1")
        if self._is_small:
            return sides.by_tally(as_subquery)
        # Writing a row again would lose its values in the columns that were not compared, and what refers to it.
        return sides.difference(may_swap_all=lambda: compared == self.old_columns and not self.engine.foreign_keys_to(self.table))

    @cached_property
    def differs_in_ignored_alone(self) -> bool:
        """Whether the rows that come are those that go, but for the columns that the grain ignores."""
        difference, ignored = self.difference, self.stamp.traits.ignore
        if not difference.removed or not ignored:
            return False
        old_columns, columns = without(only(self.old_columns, names_of(self.columns)), ignored), without(self.columns, ignored)
        rest = Sides(self.engine, difference.removed, old_columns, difference.added, columns, self._grain).difference()
        return not rest.gone and not rest.come

    @cached_property
    def _grain(self) -> Sequence[str]:
        """A key that is never NULL among the arriving rows, and that no two of them share."""
        grain = next(iter(self.stamp.traits.grains), ())
        if not self.plan.merged or not grain:
            return grain
        has_all = len(only(self.columns, grain)) == len(grain)
        return grain if has_all and not self.engine.has_rows(f"{self.repeats_of(grain)} as repeats") else ()

    @cached_property
    def key(self) -> Sequence[str]:
        """The columns by which a row that goes and one that comes are one row that changes. Empty if none are known."""
        traits, by_lower_name = self.stamp.traits, {column.name.lower(): column.name for column in self.columns}
        key = traits.key if traits.unique else self.plan.key or self.publish.tested_key
        known = [name if name in by_lower_name.values() else by_lower_name.get(name.strip('"').lower(), "") for name in key]
        return known if all(known) else []

    def repeats_of(self, key: Sequence[str]) -> str:
        """For a `from`: the keys that arriving rows share or leave NULL, each with its `_gate_size`."""
        columns = only(self.columns, key)
        values = [self.engine.dialect.comparable(column, "new_row") for column in columns]
        named = ", ".join(f"{value} as {column.sql}" for value, column in zip(values, columns, strict=True))
        bad = " or ".join(["count(*) > 1", *(f"{value} is null" for value in values)])
        return f"(select {named}, count(*) as _gate_size from {self.source} as new_row group by {', '.join(values)} having {bad})"

    @property
    def removed(self) -> str | None:
        """The published rows that go, with the table's old columns. None if there are none."""
        return self.difference.removed.sql if self.difference.removed else None

    @property
    def added(self) -> str:
        """The candidate rows that come."""
        return self.difference.added.sql

    @property
    def removed_count(self) -> int:
        return self.difference.removed.count if self.difference.removed else 0

    @property
    def added_count(self) -> int:
        return self.difference.added.count

    @cached_property
    def row_change(self) -> RowChange:
        difference = self.difference
        removed, added = difference.removed, difference.added if self.added_count else None
        return RowChange(self.engine, self.table, removed, self.old_columns, added, self.columns, self.schema, difference.swaps_all)

    @property
    def clears_scope(self) -> bool:
        return self.removed_count == sum(self.scopes.values())

    @property
    def changes_table(self) -> bool:
        return bool(self.removed_count or self.added_count or self.schema or self.ownership != "ours")
