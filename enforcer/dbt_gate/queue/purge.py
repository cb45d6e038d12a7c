"""Erase rows from every copy that the gate keeps of them, and remember them by hash. Counts and the trail stay."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

from dbt_gate.errors import DatabaseError
from dbt_gate.facts.product import Model
from dbt_gate.facts.stamp import Stamp
from dbt_gate.facts.tables import Column, Table, names_of, only, without
from dbt_gate.facts.window import real_now
from dbt_gate.ledger.store import Store
from dbt_gate.ledger.undo_tables import REPLACED, undo_tables_among
from dbt_gate.queue.choosing import BadConditionError
from dbt_gate.queue.copies import Copies, is_blank
from dbt_gate.queue.repairing import end_repairs
from dbt_gate.warehouse.transactional import TransactionalEngine

#: The copies whose rows have a name and a trail, and lose only their payloads.
TRAILS = ("quarantine", "queue", "queue_before", "repairs")
#: Every copy is given these for the condition to use, where it has none of its own.
OURS = {"_gate_row_hash": "text", "_gate_reason": "text", "_gate_state": "text", "_gate_day": "date"}
NO_NAMES = "select '' as _gate_row_hash where false"
#: `<model>__erased`. macros/gated/erased.sql reads it.
ERASED = {"_gate_hashed": "text", "_gate_hash": "text", "_gate_key": "text", "_gate_key_hash": "text"}


@dataclass(frozen=True)
class Holding:
    """The copies of one model's rows that are in the gate schema, by their purposes."""

    label: str
    copies: Mapping[str, Table]
    #: None for a model that has been renamed or deleted.
    model: Model | None = None


def holdings(engine: TransactionalEngine, models: Iterable[Model]) -> list[Holding]:
    """`models` are all of the project's gated ones, so that any other copy is known to be left over."""
    present = {table.name: table for table in engine.tables_beside(engine.dialect.gate_table("runs"))}
    steps = sorted({each.purpose for each in undo_tables_among(present.values()) if each.kind == REPLACED})
    purposes = (*TRAILS, "batch", "batches", "merged", "held", *steps)
    found = []
    for model in models:
        names = {purpose: engine.dialect.gate_table(purpose, model).name for purpose in purposes}
        found.append(Holding(model.label, {purpose: present.pop(name) for purpose, name in names.items() if name in present}, model))
    left_over: dict[str, dict[str, Table]] = defaultdict(dict)
    for purpose in purposes:
        for name, table in sorted(present.items()):
            if name.endswith(f"__{purpose}"):
                left_over[name.removesuffix(f"__{purpose}")][purpose] = table
    return [holding for holding in [*found, *map(Holding, left_over, left_over.values())] if holding.copies]


class Purge:
    def __init__(self, engine: TransactionalEngine, holding: Holding, where: str) -> None:
        self.engine, self.holding, self.where = engine, holding, where
        self.copies = Copies(engine)

    @cached_property
    def _owners_tables(self) -> list[Table]:
        """The model's own table. A purge never changes it, but its rows may later pass through a copy of ours."""
        model = self.holding.model
        table = model and (model.publish.table if model.publish else model.candidate)
        return [table] if table and self.engine.exists(table) else []

    @cached_property
    def _columns(self) -> list[Column]:
        """Copies made before a column came or went lack it, so each is read with the columns of all."""
        columns: list[Column] = []
        for table in [*self.holding.copies.values(), *self._owners_tables]:
            columns += without(self.copies.payload_of(table), names_of(columns))
        return columns

    def check(self) -> None:
        """Call it outside a transaction, which a refused statement would end."""
        nothing = [f"cast(null as {column.type}) as {column.sql}" for column in self._columns]
        nothing += [f"cast(null as {kind}) as {name}" for name, kind in OURS.items()]
        try:
            self.engine.run(f"select 1 from (select {', '.join(nothing)}) as kept where ({self.where}\n)")
        except DatabaseError as error:
            raise BadConditionError(self.holding.label, error) from None

    def count(self) -> dict[str, int]:
        """The rows that meet the condition, by table."""
        return {
            table.label: self.engine.count(f"{self._rows(table)} as kept where ({self.where}\n)") for table in self.holding.copies.values()
        }

    def erase(self, stamp: Stamp | None, why: str) -> dict[str, int]:
        """Give the rows erased, by table."""
        engine, copies = self.engine, self.holding.copies
        trails = {purpose: table for purpose, table in copies.items() if purpose in TRAILS}
        versions = [table for purpose, table in copies.items() if purpose not in TRAILS]
        try:
            # A row that matches in one form goes in all: before and after its repair, queued and quarantined.
            matching = [f"select _gate_row_hash from {self._rows(table)} as kept where ({self.where}\n)" for table in trails.values()]
            names = f"select _gate_row_hash from {engine.scratch('names', ' union '.join(matching) or NO_NAMES)}"
            named = f"_gate_row_hash in ({names})"
            rows = [
                f"select * from {self._rows(table)} as kept where ({self.where}\n)" for table in [*copies.values(), *self._owners_tables]
            ]
            rows += [f"select * from {self._rows(table)} as kept where {named} and not _gate_is_trimmed" for table in trails.values()]
            erased_rows = engine.scratch("erased", " union all ".join(rows))
        except DatabaseError as error:
            raise BadConditionError(self.holding.label, error) from None

        remembered = self._remember(erased_rows, stamp)
        erased = {}
        for purpose, table in trails.items():
            erased[table.label] = engine.count(f"{table} where {named} and not {is_blank(self.copies.payload_of(table))}")
            if purpose == "repairs":
                self._end_repairs(table, names, why)
            self.copies.blank(table, named, engine.literal(real_now()))
        # Readers could be given these rows. So an erased one leaves whole, or it would be published as a row of NULLs.
        steps = [each.table for each in undo_tables_among(versions)]
        for table in versions:
            is_meeting = self._is_meeting(table)
            erased[table.label] = delete_rows(engine, table, is_meeting)
            # An older step may lack a column that the condition names, and still have the row.
            if remembered and table in steps:
                erased[table.label] += drop_erased(self.copies, remembered, table, f"not {is_meeting}")
        return erased

    def _rows(self, table: Table, more: str = "") -> str:
        """For a `from`: the table as the condition sees it. `more` goes on with the select list."""
        is_trimmed = "_gate_purged_at is not null" if "_gate_purged_at" in names_of(self.copies.columns_of(table)) else "false"
        values = f"{self.copies.typed(table, self._columns)}, {self.copies.ours(table, OURS)}, {is_trimmed} as _gate_is_trimmed"
        return f"(select {values}{more} from {table} as kept)"

    def _is_meeting(self, table: Table) -> str:
        """SQL: a row of the table, called `kept`, meets the condition."""
        text = self.engine.dialect.row_text(self.copies.payload_of(table), "kept")
        rows = self._rows(table, f", {text} as _gate_text")
        meeting = self.engine.scratch("meeting", f"select _gate_text from {rows} as typed where ({self.where}\n)")
        return f"exists (select 1 from {meeting} as meeting where meeting._gate_text = {text})"

    def _end_repairs(self, repairs: Table, names: str, why: str) -> None:
        """A rejection stays in force, by its hash."""
        end_repairs(self.engine, repairs, names, f"purged: {why}")
        if "_gate_about" in names_of(self.copies.columns_of(repairs)):
            self.engine.update(repairs, {"_gate_about": "null", "_gate_telling": "null"}, f"_gate_row_hash in ({names})")

    def _remember(self, rows: str, stamp: Stamp | None) -> Table | None:
        """Give the model's table of erased rows, if it has one.

        A later version of a row is erased too, if it has the same values in the columns that the condition names.
        """
        engine, model = self.engine, self.holding.model
        if model is None:
            return None
        table = engine.dialect.gate_table("erased", model)
        present = engine.existing([table])
        if not engine.count(rows):
            return table if present else None
        traits = stamp.traits if stamp else None
        key = only(self._columns, traits.key) if traits and traits.unique else []
        current = self.copies.payload_of(next(iter(self.holding.copies.values())))
        every = without(current, [*traits.ignore, *traits.build_time] if traits else [])
        named = _columns_named(self.where, self._columns)
        has_key = " and ".join(f"{column.sql} is not null" for column in key) if key and named else "false"

        (table,) = engine.working_copies([table], present)
        if not present:
            engine.create(table, ERASED)
        for hashed, keyed, which in (([*key, *without(named, names_of(key))], key, has_key), (every, [], f"not ({has_key})")):
            lists = [engine.literal(json.dumps(sorted(names_of(columns)))) for columns in (hashed, keyed)]
            hashes = [engine.dialect.row_hash(columns, "kept") for columns in (hashed, keyed)]
            new = f"select {', '.join(lists + hashes)} from {rows} as kept where {which} and not {is_blank(self._columns)}"
            names = "_gate_hashed, _gate_key, _gate_hash, _gate_key_hash"
            engine.write(table, f"insert into {table} ({names}) {new} except select {names} from {table}")
        return table


def inherit_erasures(store: Store, model: Model, table: Table) -> None:
    """A renamed model takes over a published table, and with it the rows that were erased under its old name."""
    engine = store.engine
    own = engine.dialect.gate_table("erased", model)
    others = f"where relation = {engine.literal(table.sql)} and model_id <> {engine.literal(model.id)}"
    formers = [
        engine.dialect.gate_table_of_former(model_id, "erased") for (model_id,) in store.select("publications", "distinct model_id", others)
    ]
    for former in engine.existing(formers):
        if not engine.exists(own):
            engine.create(own, ERASED)
        engine.write(own, f"insert into {own} select * from {former} except select * from {own}")


def drop_erased(copies: Copies, erased: Table, table: Table, among: str = "true") -> int:
    """Delete the rows that purges have erased, and give their number."""
    conditions = copies.engine.dialect.call("erased_conditions", erased.sql, copies.payload_of(table), "kept")
    return delete_rows(copies.engine, table, f"{among} and ({' or '.join(conditions)})") if conditions else 0


def delete_rows(engine: TransactionalEngine, table: Table, where: str) -> int:
    count = engine.count(f"{table} as kept where {where}")
    if count:
        engine.delete(table, where)
    return count


def _columns_named(where: str, columns: list[Column]) -> list[Column]:
    """None if the condition also goes by a column of ours, since the model's columns alone would then name more rows than it does."""
    code = re.sub(r"'[^']*'", "", where).lower()
    words = re.findall(r"\w+", code)
    if OURS.keys() & words:
        return []
    return [column for column in columns if column.name.lower() in words or column.sql.lower() in code]
