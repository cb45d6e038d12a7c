"""The change set: a mode says which published rows are in its scope, and all else follows from *removed* and *added*."""

from dataclasses import asdict, dataclass, replace
from functools import cached_property

from dbt_gate.facts import Json
from dbt_gate.facts.impact import GUARDED, Ownership
from dbt_gate.facts.product import Model, Publish
from dbt_gate.facts.publication import Identity, Publication
from dbt_gate.facts.stamp import BuiltFor, Stamp
from dbt_gate.facts.tables import Column, Table, names_of, only, without
from dbt_gate.publish.comparison import Comparison
from dbt_gate.publish.rows import Exchange
from dbt_gate.publish.schema import SchemaChange
from dbt_gate.warehouse.base import Engine


@dataclass(frozen=True)
class RowScope:
    """Published rows that the batch stands in for. The package's publish/modes.sql says which."""

    #: `table`, `window`, `key`, `retracted` or `moved`.
    name: str
    #: Conditions on `old_row`.
    inside: str
    outside: str
    #: Whether its rows are found by the batch's keys.
    by_key: bool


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
        return self.ownership in GUARDED and self.engine.has_rows(self.table)

    @property
    def candidate(self) -> Table:
        assert self.model.candidate
        return self.model.candidate

    @cached_property
    def arriving(self) -> str:
        """A table of the candidate's rows that readers get: all but those that only delete their key."""
        if not self.plan.delete_when:
            return self.candidate.sql
        rows = self.engine.dialect.call("arriving_rows", self._for_macros["stamp"])
        return self.engine.scratch("arriving", f"select * from {rows} as new_row")

    @cached_property
    def arriving_count(self) -> int:
        return self.engine.count(self.arriving) if self.plan.delete_when else self.stamp.counts.accepted

    @cached_property
    def old_rows(self) -> str:
        """What readers have, as something that can follow `from`. A view may give other rows each time, so it is read once."""
        return self.engine.scratch("view", f"select * from {self.table}") if self.ownership == "view" else self.table.sql

    @cached_property
    def columns(self) -> list[Column]:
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
        old, new = (list(map(asdict, columns)) for columns in (self.old_columns, self.columns))
        return [Column(**each) for each in self.engine.dialect.call("with_renamed", old, new, before.column, self.identity.column)]

    @cached_property
    def schema(self) -> SchemaChange:
        if not self.exists:
            return SchemaChange()
        last = self.previous.columns if self.previous else names_of(self.old_columns)
        schema = SchemaChange.between(self.old_columns, self.columns, last, self.plan.whole, self.identity)
        for renamed in without(self.matched_columns, names_of(self.old_columns)):
            (old,) = (column for column in self.old_columns if column.sql == renamed.sql)
            return replace(schema, renamed=(old, only(self.columns, [renamed.name])[0]))
        return schema

    @cached_property
    def views_to_clear(self) -> list[str]:
        """The views that cannot stay as they are, as `schema.name`."""
        pinning = self.engine.views_pinning(self.table) if self.ownership == "view" else []
        return sorted({*pinning, *self.schema.views_in_the_way(self.engine, self.table, self.model.node.next_version)})

    @cached_property
    def _for_macros(self) -> Json:
        stamp: Json = {name: asdict(getattr(self.stamp, name)) for name in ("traits", "repairs", "publish")}
        stamp |= {"candidate": self.candidate.sql, "window": self.stamp.window.to_json()}
        return {"stamp": stamp, "columns": list(map(asdict, self.columns)), "old_columns": list(map(asdict, self.matched_columns))}

    @property
    def is_retracted(self) -> str:
        """SQL: `old_row` came from a repair that its owner has withdrawn or replaced."""
        return self.engine.dialect.call("is_excepted", self._for_macros, "retract") or "1 = 0"

    def in_window(self, alias: str) -> str:
        return str(self.engine.dialect.call("in_published_window", self._for_macros, alias))

    @cached_property
    def scopes(self) -> dict[RowScope, int]:
        """Those that have rows, with their row counts."""
        if not self.exists:
            return {}
        scopes = [RowScope(**scope) for scope in self.engine.dialect.call("scopes_of", self._for_macros)]
        rows = self.old_rows
        with self.engine.seeking():
            counts = {scope: self.engine.count(f"{rows} as old_row where {scope.inside}") for scope in scopes}
        return {scope: count for scope, count in counts.items() if count}

    @cached_property
    def comparison(self) -> Comparison:
        """A published row stays if the batch has an equal one as often."""
        ignored = self.engine.dialect.call("ignored_by", self._for_macros["stamp"])
        old = only(self.old_columns, names_of([*self.columns, *self.schema.removed]))
        return Comparison.between(self.engine.dialect, without(old, ignored), without(self.columns, ignored))

    @cached_property
    def in_scope(self) -> str:
        """The published rows in scope, as something that can follow `from`."""
        rows = " union all ".join(f"select * from {self.old_rows} as old_row where {scope.inside}" for scope in self.scopes)
        if not any(scope.by_key for scope in self.scopes):
            return f"({rows})"
        # Looking rows up by key is the costly part, so it is done once.
        with self.engine.seeking():
            return self.engine.scratch("in_scope", rows)

    @cached_property
    def differing(self) -> str:
        """A table of each row that the two sides have unequally often, and the candidate's surplus."""
        return self.engine.scratch("differing", self.comparison.surplus(self.in_scope, self.arriving))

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
            return self.arriving
        rows = f"select * from {self.arriving} as new_row where {self.comparison.is_in('new_row', self.differing)}"
        return self.engine.scratch("added", rows)

    @cached_property
    def removed_count(self) -> int:
        return self.engine.count(self.removed) if self.removed else 0

    @cached_property
    def added_count(self) -> int:
        return self.engine.count(self.added) if self.scopes else self.arriving_count

    @cached_property
    def exchange(self) -> Exchange:
        removed = self.removed if self.removed_count else None
        return Exchange(self.engine, self.table, removed, self.old_columns, self.added, self.columns, self.schema)

    @property
    def clears_scope(self) -> bool:
        return self.removed_count == sum(self.scopes.values())

    @property
    def changes_table(self) -> bool:
        return bool(self.removed_count or self.added_count or self.schema or self.ownership != "ours")
