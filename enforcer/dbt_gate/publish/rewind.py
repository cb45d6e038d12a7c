"""Work out the one change that takes several steps of a table back.

The steps are reversed on a copy of the rows that they touched. The table then changes once, by the difference, so a row that
went and came again is left alone, and DuckDB never has to change columns after a delete.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

from dbt_gate.errors import GateError
from dbt_gate.facts.publication import Publication, RowsUndo
from dbt_gate.facts.tables import Column, Table, names_of, without
from dbt_gate.ledger.undo_tables import ADDED, KEYS, REPLACED, identity_of, undo_table
from dbt_gate.publish.comparison import Comparison
from dbt_gate.publish.difference import Rows
from dbt_gate.publish.rows import Exchange, Going
from dbt_gate.publish.schema import SchemaChange
from dbt_gate.publish.strategy import Reversal
from dbt_gate.warehouse.transactional import TransactionalEngine


@dataclass(frozen=True)
class Rewind:
    exchange: Exchange
    going: Sequence[Going] = ()
    views_to_clear: Sequence[str] = ()
    #: What was kept for these steps.
    used_up: Sequence[Table] = ()


@dataclass(frozen=True)
class _Relation:
    #: Something that can follow `from`.
    sql: str
    columns: Sequence[Column]


def rewind_of(engine: TransactionalEngine, reversal: Reversal, replaced_views: Sequence[Table]) -> Rewind:
    table, steps = reversal.table, [_Step(engine, reversal, published) for published in reversal.steps]
    columns = engine.dialect.collated_columns_of(table)
    if not steps:
        return Rewind(Exchange(engine, table, None, columns, None, columns, SchemaChange()))
    needed = [kept for step in steps for kept in step.tables]
    if missing := sorted(kept.label for kept in set(needed) - engine.existing(needed)):
        raise GateError(f"{missing[0]} is gone, so the version before cannot be restored. Nothing was changed.")

    touched = _touched_by(steps, columns)
    keys = _keys_added_by(engine, steps, columns) if touched else None
    rows = table.sql
    if keys:
        with engine.seeking():
            rows = engine.scratch("near", f"select * from {table} as new_row where {_has_key_in(engine, keys)}")
    if touched:
        rows = engine.scratch("touched", f"select * from {rows} as new_row where {touched}")
    now = _Relation(rows, columns)
    before = now
    for step in steps:
        before = step.reversed_on(before)

    removed, added = _difference(engine, now, before)
    schema = SchemaChange.between(columns, before.columns, (), True, reversal.current.identity)
    within = " or ".join(dict.fromkeys(step.undo.scope for step in steps)) if touched else "1 = 1"
    return Rewind(
        exchange=Exchange(engine, table, removed, columns, added, before.columns, schema),
        going=[Going(f"({within}) and {_is_among(engine, _Relation(removed.sql, columns), keys)}", "new_row", by_key=bool(keys))]
        if removed
        else [],
        views_to_clear=schema.views_in_the_way(engine, table, [*filter(None, [reversal.model.node.next_version]), *replaced_views]),
        used_up=[*needed, *engine.existing(step.keys for step in steps)],
    )


def _difference(engine: TransactionalEngine, old: _Relation, new: _Relation) -> tuple[Rows | None, Rows | None]:
    """Tables of the rows that go and of those that come, where there are any."""
    comparison = Comparison.between(engine.dialect, old.columns, new.columns)
    differing = engine.scratch("differing", comparison.surplus(old.sql, new.sql))

    def differing_in(rows: _Relation, alias: str) -> Rows | None:
        found = Rows.kept(engine, alias, f"select * from {rows.sql} as {alias} where {comparison.is_in(alias, differing)}")
        return found if found.count else None

    return differing_in(old, "old_row"), differing_in(new, "new_row")


def _is_among(engine: TransactionalEngine, rows: _Relation, keys: _Relation | None) -> str:
    """SQL: `new_row` equals one of these. With `keys`, they are all among those, and so an index can find them."""
    comparison = Comparison.between(engine.dialect, rows.columns, rows.columns)
    if keys:
        comparison = comparison.linked_by(engine.dialect, keys.columns)
    return comparison.is_in("new_row", engine.scratch("values", comparison.listing(rows.sql, "old_row")))


def _keys_added_by(engine: TransactionalEngine, steps: Sequence["_Step"], columns: Sequence[Column]) -> _Relation | None:
    """None unless they lead to every row that the steps added."""
    tables = [step.keys for step in steps if step.undo.added]
    if not tables or engine.existing(tables) != set(tables):
        return None
    key, *others = map(engine.dialect.collated_columns_of, tables)
    if any(other != key for other in others) or any(column not in columns for column in key):
        return None
    keys = engine.scratch("keys", " union all ".join(f"select * from {table}" for table in tables))
    has_null = " or ".join(f"{column.sql} is null" for column in key)
    return None if engine.has_rows(f"{keys} as keys where {has_null}") else _Relation(keys, key)


def _has_key_in(engine: TransactionalEngine, keys: _Relation) -> str:
    same_key = engine.dialect.same_key(names_of(keys.columns), keys.columns, keys.columns)
    return f"exists (select 1 from {keys.sql} as old_row where {same_key})"


def _touched_by(steps: Sequence["_Step"], columns: Sequence[Column]) -> str | None:
    """SQL: a step may have added the published `new_row`. None where that takes the whole table."""
    types = {(column.name, column.type) for column in columns}
    if any((column.name, column.type) not in types for step in steps for column in step.undo.columns):
        return None
    conditions = [step.may_have_added(columns) for step in steps if step.undo.added]
    return None if "(1 = 1)" in conditions else " or ".join(dict.fromkeys(conditions)) or "1 = 0"


class _Step:
    """One publish of one table. SQL here calls a row of the table as that publish left it `new_row`."""

    def __init__(self, engine: TransactionalEngine, reversal: Reversal, published: Publication) -> None:
        assert isinstance(published.undo, RowsUndo)
        self.undo = published.undo
        self._engine, self._reversal, self._published = engine, reversal, published
        self._replaced, self._added, self.keys = (
            undo_table(engine, reversal.model, kind, self.undo.step) for kind in (REPLACED, ADDED, KEYS)
        )

    @property
    def tables(self) -> list[Table]:
        return [table for table, is_kept in ((self._replaced, self.undo.removed), (self._added, self.undo.hashed)) if is_kept]

    def may_have_added(self, columns: Sequence[Column]) -> str:
        """Without a key, older copies of an added row meet this too."""
        if not self.undo.hashed:
            return f"({self.undo.scope})"
        return f"({self.undo.scope} and {self._row_hash(columns)} in (select _gate_row_hash from {self._added}))"

    def reversed_on(self, rows: _Relation) -> _Relation:
        marked = self._marked(rows)
        self._refuse_changed_by_hand(marked, rows.columns)
        # After a first publish there is no older table to go back to, and an empty one keeps readers' views alive.
        columns = self.undo.columns or rows.columns
        added_by_hand = without(rows.columns, [*names_of(columns), *self._published.columns])
        columns = [*columns, *added_by_hand]
        selects = [f"select {self._as(columns, rows.columns)} from {marked} as marked where not _gate_was_added"]
        if self.undo.removed:
            selects.append(f"select {self._as(columns, self.undo.columns)} from {self._replaced}")
        return _Relation(self._engine.scratch("rewound", " union all ".join(selects)), columns)

    def _as(self, wanted: Sequence[Column], present: Sequence[Column]) -> str:
        """A select list that gives the wanted columns from rows that have the present ones."""
        identity = self._published.identity
        zones = {column.name: identity.zone_of(column.name) for column in wanted} if identity else {}
        return str(self._engine.dialect.call("converted_columns", list(map(asdict, wanted)), list(map(asdict, present)), zones))

    def _row_hash(self, columns: Sequence[Column]) -> str:
        identity = identity_of(self._published, columns)
        if without(identity, names_of(columns)):
            raise self._changed_by_hand()
        return self._engine.dialect.row_hash(identity, "new_row")

    def _marked(self, rows: _Relation) -> str:
        """The rows, with `_gate_was_added`. Of equal rows that have no key, as many have it as the step added."""
        if not self.undo.hashed or self.undo.key:
            was_added = f"coalesce({self.may_have_added(rows.columns)}, false)" if self.undo.added else "false"
            return f"(select *, {was_added} as _gate_was_added from {rows.sql} as new_row)"
        return self._engine.scratch(
            "marked",
            f"""
            select
                hashed.*,
                coalesce(row_number() over (partition by _gate_hash order by _gate_hash) <= _gate_copies, false) as _gate_was_added
            from (
                select *, case when {self.undo.scope} then {self._row_hash(rows.columns)} end as _gate_hash from {rows.sql} as new_row
            ) as hashed
            left join (
                select _gate_row_hash, count(*) as _gate_copies from {self._added} group by _gate_row_hash
            ) as added on _gate_row_hash = _gate_hash""",
        )

    def _refuse_changed_by_hand(self, marked: str, columns: Sequence[Column]) -> None:
        found = self._engine.count(f"{marked} as marked where _gate_was_added")
        if found > self.undo.added or (found < self.undo.added and not self._lacks_only_erased_rows(marked, columns)):
            raise self._changed_by_hand()

    def _lacks_only_erased_rows(self, marked: str, columns: Sequence[Column]) -> bool:
        """After a purge, rows are rightly missing: from the table, and from what later steps restore."""
        engine = self._engine
        erased = engine.dialect.gate_table("erased", self._reversal.model)
        if not engine.exists(erased):
            return False
        if not self.undo.hashed:
            return True
        accounted_for = f"""
            select {self._row_hash(columns)} as _gate_row_hash from {marked} as new_row where _gate_was_added
            union all select _gate_hash from {erased}
            union all select _gate_key_hash from {erased}"""
        return not engine.has_rows(f"(select _gate_row_hash from {self._added} except select * from ({accounted_for}) as known) as lacking")

    def _changed_by_hand(self) -> GateError:
        label, run_id = self._reversal.table.label, self._published.run_id
        return GateError(f"{label} was changed by hand since run {run_id} published it, so that cannot be taken back. Nothing was changed.")
