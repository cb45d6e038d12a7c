"""Exchange rows of a published table for others, without harm to the rows that refer to them. A publish and a rollback both do."""

from collections.abc import Container, Sequence
from contextlib import ExitStack, nullcontext
from dataclasses import dataclass
from functools import cached_property

from dbt_gate.facts.tables import Column, ForeignKey, Table, column_list, names_of, only, without
from dbt_gate.publish.difference import Rows
from dbt_gate.publish.schema import SchemaChange
from dbt_gate.warehouse.base import Engine
from dbt_gate.warehouse.transactional import Conversion, TransactionalEngine


@dataclass(frozen=True)
class DeleteFilter:
    """Where some of the removed rows lie in the table."""

    #: SQL on the table, which it calls `alias`.
    where: str
    alias: str = "old_row"
    #: Whether it looks a few keys up.
    by_key: bool = False


@dataclass
class RowChange:
    """A removed row whose key comes back is updated, so what refers to it stays. The rest are deleted and inserted."""

    engine: Engine
    table: Table
    #: The rows that go and those that come, or None, each with its columns.
    removed: Rows | None
    old_columns: Sequence[Column]
    added: Rows | None
    columns: Sequence[Column]
    schema: SchemaChange
    #: Whether to spare the pairing of rows by key. Only for a table that nothing refers to.
    swaps_all: bool = False

    @property
    def columns_after(self) -> list[Column]:
        """The table's columns after this change."""
        staying = without(self.old_columns, names_of(self.schema.removed))
        return list(self.schema.order) or [Column(**each) for each in self.engine.dialect.call("columns_after", staying, self.columns)]

    def orphans(self, beside: Container[str] = ()) -> dict[str, int | None]:
        """For each table, its rows that would be deleted or would lose what they refer to. None where we may not count them.

        `beside` are the labels of the tables that change in the same transaction. Their deferred keys are left to the database.
        """
        found: dict[str, int | None] = {}
        for key in self._foreign_keys:
            if not (key.deferred and key.label in beside) and (count := self._orphans_by(key)) != 0:
                found[key.label] = count
        return found

    def apply(self, going: Sequence[DeleteFilter]) -> None:
        """The columns change between the deleting and the writing, so a row that goes need not fit its column's new type."""
        engine = self.engine
        assert isinstance(engine, TransactionalEngine)
        updates = self._updates()
        conversions = [(new, self.schema.converted(engine, old, new)) for old, new in self.schema.retyped]
        table = engine.copy_to_convert(self.table, conversions)
        deletes_any = self.removed and not (updates and engine.count(updates) == self.removed.count)
        with ExitStack() as deletions:
            for each in going if deletes_any else ():
                where = each.where
                if updates:
                    where = f"({where}) and not exists (select 1 from {updates} as updated where {self._had_key(each.alias)})"
                with engine.seeking() if each.by_key else nullcontext():
                    deletions.enter_context(engine.deleting(table, each.alias, where))
            self._alter(engine, table, conversions)
        if self.schema.renamed:
            old, new = self.schema.renamed
            engine.update(table, {new.sql: self.schema.converted(engine, old, new)}, "true")
        if updates:
            self._update(table, updates)
        if self.added:
            self._insert(table, updates)
        if self.schema.order:
            engine.reorder_columns(self.table, self.schema.order)

    @cached_property
    def _foreign_keys(self) -> list[ForeignKey]:
        return self.engine.foreign_keys_to(self.table) if self.removed else []

    @cached_property
    def _unique_keys(self) -> list[tuple[str, ...] | None]:
        return self.engine.unique_keys(self.table)

    @cached_property
    def _key(self) -> tuple[str, ...]:
        """A key that the table keeps unique: one that others refer to, or else its only one."""
        if not self.removed or not self.added or self.swaps_all:
            return ()
        keys = self._unique_keys
        referred_to = [tuple(sorted(key.referred)) for key in self._foreign_keys]
        choices = [key for key in referred_to if key in keys] or (keys if self._updates_all else [])
        return next((key for key in choices if key and set(key) <= set(names_of(self.columns))), ())

    @cached_property
    def _updates_all(self) -> bool:
        """An update can fail where a delete and an insert cannot: if rows swap a second unique value, or do not fit a new type."""
        return len(self._unique_keys) == 1 and not self.schema.retyped

    def _same(self, names: Sequence[str]) -> str:
        return self.engine.dialect.same_key(names, self.old_columns, self.columns)

    def _refers(self, key: ForeignKey) -> str:
        """SQL: `child` refers to `old_row`."""
        quoted = [[self.engine.dialect.call("quoted", name) for name in names] for names in (key.columns, key.referred)]
        return " and ".join(f"child.{own} = old_row.{referred}" for own, referred in zip(*quoted, strict=True))

    def _orphans_by(self, key: ForeignKey) -> int | None:
        engine = self.engine
        can_stay = self._key and set(key.referred) <= set(names_of(self.columns))
        stays = f"exists (select 1 from {self.added} as new_row where {self._same([*self._key, *key.referred])})" if can_stay else "false"
        lost = engine.scratch("lost", f"select * from {self.removed} as old_row where not {stays}")
        if not engine.has_rows(lost):
            return 0
        if not key.readable:
            return None
        referred = column_list(only(self.old_columns, key.referred))
        children = f"{key.table} as child where exists (select 1 from {lost} as old_row where {self._refers(key)})"
        if key.label == self.table.label:
            children += f" and not coalesce(({referred}) in (select {referred} from {self.removed} as old_row), false)"
        with engine.seeking():
            # Nobody may come to refer to them between this count and the commit.
            engine.count(f"(select 1 from {self.table} where ({referred}) in (select {referred} from {lost}) for update) as locked")
            return engine.count(children)

    def _updates(self) -> str | None:
        """A table of the added rows that take the place of a removed one, each with that row's key as the table has it."""
        if not self._key:
            return None
        old_key = [f"old_row.{column.sql}" for column in only(self.old_columns, self._key)]
        wanted = "true"
        if not self._updates_all and all(key.readable for key in self._foreign_keys):
            wanted = " or ".join(f"exists (select 1 from {key.table} as child where {self._refers(key)})" for key in self._foreign_keys)
        pairs = f"""
            select
                {", ".join(column.of("new_row").sql for column in self.columns)},
                {", ".join(f"{value} as _gate_key_{place}" for place, value in enumerate(old_key))},
                count(*) over (partition by {", ".join(old_key)}) as _gate_copies
            from {self.removed} as old_row
            join {self.added} as new_row on {self._same(self._key)}
            where {wanted}"""
        # A key that comes twice is left for the table to refuse.
        updates = self.engine.scratch("updates", f"select * from ({pairs}) as pairs where _gate_copies = 1")
        return updates if self.engine.has_rows(updates) else None

    def _had_key(self, alias: str) -> str:
        """SQL: a row of the table, before its columns change, is the one that `updated` takes the place of."""
        return " and ".join(f"updated._gate_key_{n} = {alias}.{column.sql}" for n, column in enumerate(only(self.old_columns, self._key)))

    def _has_key(self, alias: str) -> str:
        return " and ".join(f"updated.{column.sql} = {alias}.{column.sql}" for column in only(self.columns, self._key))

    @cached_property
    def _written(self) -> list[Column]:
        return without(self.columns, self.engine.generated_columns(self.table))

    def _update(self, table: Table, updates: str) -> None:
        """A column that the batch lacks becomes what it would be in an inserted row."""
        lacking = without(self.old_columns, names_of([*self.columns, *self.schema.removed]))
        values = {column.sql: f"updated.{column.sql}" for column in self._written} | {column.sql: "default" for column in lacking}
        with self.engine.seeking():
            self.engine.update(table, values, self._has_key("kept"), f"{updates} as updated")

    def _insert(self, table: Table, updates: str | None) -> None:
        columns = column_list(self._written)
        others = f" where not exists (select 1 from {updates} as updated where {self._has_key('new_row')})" if updates else ""
        # In the order of its key, a unique index is read and written once, page by page.
        key = only(self.columns, next(filter(None, self._unique_keys), ()))
        order = f" order by {self.engine.in_index_order(key)}" if key else ""
        self.engine.write(table, f"insert into {table} ({columns}) select {columns} from {self.added} as new_row{others}{order}")

    def _alter(self, engine: TransactionalEngine, table: Table, conversions: Sequence[Conversion]) -> None:
        schema = self.schema
        if conversions:
            engine.prepare_to_convert(table, conversions)
        if schema:
            engine.prepare_to_alter(table)
        for column in schema.new:
            engine.add_column(table, column)
        if conversions:
            engine.convert_columns(table, conversions)
        for column in schema.removed:
            engine.drop_column(table, column)
