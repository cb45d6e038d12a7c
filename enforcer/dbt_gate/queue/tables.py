"""`<model>__queue` and `<model>__repairs`: the model's columns, and ours beside them."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from dbt_gate.errors import GateError
from dbt_gate.facts.product import Model, Product
from dbt_gate.facts.stamp import Stamp
from dbt_gate.facts.tables import Column, Table, column_list, names_of, only, without
from dbt_gate.facts.window import Window
from dbt_gate.warehouse.base import Engine
from dbt_gate.warehouse.transactional import TransactionalEngine

#: What both keep of a row: its hash, the columns that the hash is over (as JSON), and the day that it belongs to.
IDENTITY = {"_gate_row_hash": "text", "_gate_hashed": "text", "_gate_day": "date"}
QUEUE = IDENTITY | {
    "_gate_reason": "text",
    "_gate_state": "text",
    "_gate_product": "text",
    "_gate_deliveries": "integer",
    "_gate_pin": "text",
    "_gate_rule_version": "text",
    "_gate_queued_at": "time",
    "_gate_queued_by": "integer",
    "_gate_changed_by": "integer",
    "_gate_purged_at": "time",
}
#: A repair is two rows, `before` and `after`. A rejection is one `after` row without a payload.
REPAIRS = IDENTITY | {
    "_gate_fix_id": "integer",
    "_gate_action": "text",
    "_gate_side": "text",
    "_gate_set": "text",
    "_gate_state": "text",
    "_gate_by": "text",
    "_gate_at": "time",
    "_gate_why": "text",
    "_gate_published_by": "integer",
    "_gate_withdrawn": "text",
    "_gate_purged_at": "time",
}


def with_queue(engine: Engine) -> TransactionalEngine:
    if not isinstance(engine, TransactionalEngine):
        raise GateError(f"There is no queue on {engine.name}, and nothing was changed. docs/engines.md says what works where.")
    return engine


class ModelTables:
    """The tables that the gate keeps for one gated model."""

    def __init__(self, engine: Engine, model: Model, stamp: Stamp) -> None:
        self.engine, self.model, self.stamp = with_queue(engine), model, stamp
        self.candidate = model.candidate
        names = ("quarantine", "queue", "repairs", "applied", "replaced")
        self.quarantine, self.queue, self.repairs, self.applied, self.replaced = (engine.dialect.gate_table(n, model) for n in names)
        self.present = engine.existing([self.quarantine, self.queue, self.repairs, self.applied, self.replaced])

    @cached_property
    def columns(self) -> list[Column]:
        return self.payload_of(self.quarantine)

    def payload_of(self, table: Table) -> list[Column]:
        return [column for column in self.engine.dialect.columns_of(table) if not column.name.startswith("_gate_")]

    @cached_property
    def hashed(self) -> str:
        """SQL text that lists the columns which this build's hashes are over."""
        return self.engine.literal(json.dumps(sorted(names_of(without(self.columns, self.stamp.traits.ignore)))))

    def day(self, window: Window | None) -> str:
        """SQL for the day to rebuild for a row of this build: its own if the model dates its rows, or else the window's first."""
        if window is None:
            return "cast(null as date)"
        start, end = self.engine.literal(window.start), self.engine.literal(window.end)
        for column in only(self.columns, [self.stamp.traits.day]):
            own = self.engine.dialect.day_of(column, window.zone)
            return f"case when {own} >= {start} and {own} < {end} then {own} else {start} end"
        return start

    def fit(self, table: Table, ours: Mapping[str, str]) -> list[Column]:
        """Make `table` ready for the model's rows as they are now, and give their columns with the types that it has for them.

        Stored rows lose nothing: a column that the model drops stays, and one that it retypes is kept as text.
        """
        engine = self.engine
        if table not in self.present:
            engine.create(table, ours, ["_gate_row_hash", "_gate_state"], payload=self.columns)
            engine.comment_as_personal(table)
            self.present.add(table)
            return self.columns
        stored = {column.name: column for column in self.payload_of(table)}
        for column in self.columns:
            if column.name not in stored:
                engine.add_column(table, column)
            elif stored[column.name].type != column.type and stored[column.name].type.lower() not in ("text", "varchar"):
                engine.retype_column(table, replace(column, type="text"))
        stored = {column.name: column for column in self.payload_of(table)}
        return [stored[column.name] for column in self.columns]

    def hash_lists(self, table: Table, where: str) -> dict[str, list[Column]]:
        """The column lists that stored hashes are over. A row from before a column was added is found by the older list."""
        lists = self.engine.rows(f"select distinct _gate_hashed from {table} as stored where {where}")
        return {self.engine.literal(text): only(self.columns, json.loads(text)) for (text,) in lists}

    def last_set_aside(self) -> str:
        """For a `from`: the quarantine, where a row that has waited since before a column was added has the queue's hash.

        `_gate_built_hash` is the one that the build gave it, which `explain` shows.
        """
        waiting = f"_gate_state = 'open' and _gate_hashed <> {self.hashed}"
        older = self.hash_lists(self.queue, waiting) if self.queue in self.present else {}
        hashes, lists, joins = [], [], []
        for number, (listed, columns) in enumerate(older.items()):
            name = f"_gate_older_{number}"
            queued = f"select distinct _gate_row_hash as {name} from {self.queue} where {waiting}"
            # Rows that the new column tells apart, as the sides of a conflict may be, keep their own hashes.
            same = f"{name} is not null and min(_gate_row_hash) over (partition by {name}) = max(_gate_row_hash) over (partition by {name})"
            hashes.append(f"case when {same} then {name} end")
            lists.append(f"case when {same} then {listed} end")
            joins.append(f"left join ({queued}) as {name}_rows on {name} = {self.engine.dialect.row_hash(columns, 'bad')}")
        return f"""(
            select {column_list(self.columns)}, _gate_reason, _gate_row_hash as _gate_built_hash,
                coalesce({", ".join([*hashes, "_gate_row_hash"])}) as _gate_row_hash,
                coalesce({", ".join([*lists, self.hashed])}) as _gate_hashed
            from {self.quarantine} as bad {" ".join(joins)}
        )"""

    def blank(self, table: Table, where: str, at: str | None, keep: Sequence[str] = ()) -> None:
        """Remove payloads, and leave the trail. `at` is SQL for the time, where the table keeps one."""
        blanks = [f"{column.sql} = null" for column in without(self.payload_of(table), keep)]
        self.engine.run(f"update {table} set {', '.join(blanks + [f'_gate_purged_at = {at}'] * bool(at))} where {where}")


def belongs_to(engine: Engine, product: Product, model: Model) -> str:
    """SQL: a queue row is this product's to work. So is one whose own product was renamed, or no longer requires the model."""
    others = [name for name in product.graph.products_requiring(model.id) if name != product.name]
    return f"_gate_product not in ({engine.literals(others)})" if others else "true"


def is_absent(alias: str, select: str) -> str:
    """SQL: `select` lacks the row's hash. PostgreSQL would read a `not in` that outgrows work_mem again for every row."""
    return f"not exists (select 1 from ({select}) as others where others._gate_row_hash = {alias}._gate_row_hash)"


def cast_list(columns: Sequence[Column], available: Sequence[Column]) -> str:
    """Select `columns`, in their types, from a table that has `available`."""
    names = names_of(available)
    return ", ".join(f"cast({column.sql if column.name in names else 'null'} as {column.type}) as {column.sql}" for column in columns)
