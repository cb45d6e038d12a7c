"""`<model>__queue` and `<model>__repairs`: the model's columns, and ours beside them."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from dbt_gate.errors import GateError
from dbt_gate.facts.product import Model, Product
from dbt_gate.facts.stamp import Stamp
from dbt_gate.facts.tables import Column, Table, only, without
from dbt_gate.facts.window import Window
from dbt_gate.queue.copies import Copies, is_ours
from dbt_gate.warehouse.base import Engine
from dbt_gate.warehouse.transactional import TransactionalEngine

#: What both keep of a row. Lists of columns are JSON.
IDENTITY = {
    # The row's name: the hash that it had when it was first set aside.
    "_gate_row_hash": "text",
    # The hash of the values that are stored, and the columns that it is over. NULL stands for the name.
    "_gate_last_hash": "text",
    "_gate_hashed": "text",
    "_gate_day": "date",
    # The columns whose values are at issue.
    "_gate_about": "text",
    "_gate_deliveries": "integer",
}
QUEUE = IDENTITY | {
    "_gate_reason": "text",
    "_gate_state": "text",
    "_gate_product": "text",
    "_gate_pin": "text",
    "_gate_rule_version": "text",
    "_gate_queued_at": "time",
    "_gate_queued_by": "integer",
    # The run that last released or reopened it, and those that did before, newest first, each with a comma.
    "_gate_changed_by": "integer",
    "_gate_changed_before": "text",
    "_gate_purged_at": "time",
}
#: A queue row as it was before a publish gave it newer values.
QUEUE_BEFORE = QUEUE | {"_gate_updated_by": "integer", "_gate_updated_at": "time"}
#: A repair is two rows, `before` and `after`, and a third if it `displaced` a published version. A rejection is one `after` row.
REPAIRS = IDENTITY | {
    "_gate_telling": "text",
    "_gate_fix_id": "integer",
    "_gate_action": "text",
    "_gate_side": "text",
    "_gate_set": "text",
    "_gate_state": "text",
    "_gate_by": "text",
    "_gate_at": "time",
    "_gate_why": "text",
    "_gate_published_by": "integer",
    "_gate_lapsed_by": "integer",
    # For one that ended after it was published: the run that took its row out of the table, or 0 until then.
    "_gate_retracted_by": "integer",
    "_gate_withdrawn": "text",
    "_gate_purged_at": "time",
}
IN_FORCE = "_gate_state not in ('withdrawn', 'lapsed')"


def with_queue(engine: Engine) -> TransactionalEngine:
    if not isinstance(engine, TransactionalEngine):
        raise GateError(f"There is no queue on {engine.name}, and nothing was changed. docs/engines.md says what works where.")
    return engine


class ModelTables:
    """The tables that the gate keeps for one gated model."""

    def __init__(self, engine: Engine, model: Model, stamp: Stamp) -> None:
        self.engine, self.model, self.stamp = with_queue(engine), model, stamp
        self.copies = Copies(self.engine)
        self.candidate = model.candidate
        names = ("quarantine", "queue", "queue_before", "repairs", "applied", "erased")
        kept = [engine.dialect.gate_table(name, model) for name in names]
        self.quarantine, self.queue, self.queue_before, self.repairs, self.applied, self.erased = kept
        self.present = engine.existing(kept)

    @property
    def _layouts(self) -> dict[Table, dict[str, str]]:
        return {self.queue: QUEUE, self.queue_before: QUEUE_BEFORE, self.repairs: REPAIRS}

    def begin_writing(self) -> None:
        """Call it once, before the queue or the repairs change. Queries then see each change."""
        own = list(self._layouts)
        copies = self.engine.working_copies(own, self.present)
        self.present |= {copy for table, copy in zip(own, copies, strict=True) if table in self.present}
        self.queue, self.queue_before, self.repairs = copies

    @cached_property
    def columns(self) -> list[Column]:
        return self.copies.payload_of(self.quarantine)

    @cached_property
    def hashed(self) -> list[Column]:
        """The columns that this build's hashes are over."""
        return without(self.columns, [*self.stamp.traits.ignore, *self.stamp.traits.build_time])

    @cached_property
    def key(self) -> list[Column]:
        """The columns that name one row, if the grain guarantees that."""
        return only(self.columns, self.stamp.traits.key) if self.stamp.traits.unique else []

    @property
    def grows(self) -> bool:
        """Whether it is published by `merge` or `append`, where a row stays until a publish names it."""
        return self.stamp.publish is not None and self.stamp.publish.mode in ("merge", "append")

    def listing(self, names: Sequence[str]) -> str:
        """SQL for a list of columns, as it is stored."""
        return self.engine.literal(json.dumps(sorted(set(names))))

    def day(self, window: Window | None) -> str:
        """SQL for the day to rebuild for a row of this build: its own if the model dates its rows, or else the window's first."""
        if window is None:
            return "cast(null as date)"
        start, end = self.engine.literal(window.start), self.engine.literal(window.end)
        for column in only(self.columns, [self.stamp.traits.day]):
            own = self.engine.dialect.day_of(column, window.zone)
            return f"case when {own} >= {start} and {own} < {end} then {own} else {start} end"
        return start

    def rows_of(self, table: Table, where: str = "true") -> str:
        """For a `from`: stored rows, with the columns and types that the model has now. See `Copies.typed`."""
        ours = self.copies.ours(table, self._layouts[table])
        return f"(select {self.copies.typed(table, self.columns)}, {ours} from {table} as kept where {where})"

    def fit(self, table: Table, like: Table | None = None) -> None:
        """Make `table` ready for the model's rows as they are now, or as the table `like` keeps them.

        Stored rows lose nothing: a column that the model drops stays, and one that it retypes is kept as text.
        """
        engine = self.engine
        columns = self.copies.payload_of(like) if like else self.columns
        if table not in self.present:
            engine.create(table, self._layouts[table], ["_gate_row_hash", "_gate_state"], payload=columns)
            engine.comment_as_personal(table)
            self.present.add(table)
            return
        stored = {column.name: column for column in self.copies.columns_of(table)}
        for column in [*columns, *without(engine.typed(self._layouts[table]), stored)]:
            old = stored.get(column.name)
            if old is None:
                engine.add_column(table, column)
            elif old.type != column.type and old.type.lower() not in ("text", "varchar"):
                engine.retype_column(table, replace(column, type="text"))
            else:
                continue
            self.copies.forget(table)

    def storing(self, table: Table, alias: str) -> dict[str, str]:
        """For each of the model's columns, SQL for the value of `alias` as a fitted table keeps it."""
        types = {column.name: column.type for column in self.copies.columns_of(table) if not is_ours(column)}
        return {
            column.sql: column.of(alias).sql if types[column.name] == column.type else self.engine.dialect.canonical_text(column, alias)
            for column in self.columns
        }

    def insert(self, table: Table, ours: Mapping[str, str], rows: str, where: str = "true") -> None:
        """Store `rows`, which have the model's columns and are called `new_row`, with SQL for the values of ours."""
        values = self.storing(table, "new_row") | dict(ours)
        select = f"select {', '.join(values.values())} from {rows} as new_row where {where}"
        self.engine.write(table, f"insert into {table} ({', '.join(values)}) {select}")


def belongs_to(engine: Engine, product: Product, model: Model) -> str:
    """SQL: a queue row is this product's to work. So is one whose own product was renamed, or no longer requires the model."""
    others = [name for name in product.graph.products_requiring(model.id) if name != product.name]
    return f"_gate_product not in ({engine.literals(others)})" if others else "true"


def is_absent(alias: str, select: str) -> str:
    """SQL: `select` lacks the row's hash. PostgreSQL would read a `not in` that outgrows work_mem again for every row."""
    return f"not exists (select 1 from ({select}) as others where others._gate_row_hash = {alias}._gate_row_hash)"
