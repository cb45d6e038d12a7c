"""Work out the one change that takes several steps of a table back.

The steps are reversed on a copy of the rows that they touched. The table then changes once, by the difference, so a row that
went and came again is left alone, and DuckDB never has to change columns after a delete.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from dbt_gate.errors import GateError
from dbt_gate.facts.publication import Publication, RowsUndo
from dbt_gate.facts.tables import Column, Table, names_of, without
from dbt_gate.ledger.undo_tables import ADDED, REPLACED, identity_of, undo_table
from dbt_gate.publish.comparison import Comparison
from dbt_gate.publish.difference import Keep, as_subquery, tally
from dbt_gate.publish.rows import DeleteFilter, RowChange
from dbt_gate.publish.schema import SchemaChange
from dbt_gate.publish.strategy import Reversal
from dbt_gate.warehouse.transactional import FEW_ROWS, TransactionalEngine


@dataclass(frozen=True)
class Rewind:
    row_change: RowChange
    going: Sequence[DeleteFilter] = ()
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
        return Rewind(RowChange(engine, table, None, columns, None, columns, SchemaChange()))
    needed = [kept for step in steps for kept in step.tables]
    if missing := sorted(kept.label for kept in set(needed) - engine.existing(needed)):
        raise GateError(f"{missing[0]} is gone, so the version before cannot be restored. Nothing was changed.")

    touched = _touched_by(steps, columns)
    is_small = engine.count(f"(select 1 as one from {table} limit {FEW_ROWS + 1}) as first_rows") <= FEW_ROWS
    # Subqueries read the table as it is, so its columns must stay.
    keeps_columns = all(step.undo.columns in ((), tuple(columns)) for step in steps)
    keep = as_subquery if is_small and keeps_columns else engine.scratch
    now = _Relation(keep("touched", f"select * from {table} as new_row where {touched}") if touched else table.sql, columns)
    before = now
    for step in steps:
        before = step.reversed_on(before, keep)
    if keep is as_subquery:
        before = _Relation(engine.scratch("rewound", f"select * from {before.sql} as rewound"), before.columns)

    difference = tally(engine, Comparison.between(engine.dialect, columns, before.columns), now.sql, before.sql, keep)
    removed, added = difference.removed, difference.added if difference.added.count else None
    schema = SchemaChange.between(columns, before.columns, (), True, reversal.current.identity)
    within = " or ".join(dict.fromkeys(step.undo.scope for step in steps)) if touched else "1 = 1"
    return Rewind(
        row_change=RowChange(engine, table, removed, columns, added, before.columns, schema),
        going=[DeleteFilter(f"({within}) and {_is_among(engine, _Relation(removed.sql, columns), keep)}", "new_row")] if removed else [],
        views_to_clear=schema.views_in_the_way(engine, table, [*filter(None, [reversal.model.node.next_version]), *replaced_views]),
        used_up=needed,
    )


def _is_among(engine: TransactionalEngine, rows: _Relation, keep: Keep) -> str:
    """SQL: `new_row` equals one of these."""
    comparison = Comparison.between(engine.dialect, rows.columns, rows.columns)
    return comparison.is_in("new_row", keep("values", comparison.listing(rows.sql, "old_row")))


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
        self._replaced, self._added = (undo_table(engine, reversal.model, kind, self.undo.step) for kind in (REPLACED, ADDED))

    @property
    def tables(self) -> list[Table]:
        needed = []
        if self.undo.removed:
            needed.append(self._replaced)
        if self.undo.hashed:
            needed.append(self._added)
        return needed

    def may_have_added(self, columns: Sequence[Column]) -> str:
        """Without a key, older copies of an added row meet this too."""
        if not self.undo.hashed:
            return f"({self.undo.scope})"
        return f"({self.undo.scope} and {self._row_hash(columns)} in (select _gate_row_hash from {self._added}))"

    def reversed_on(self, rows: _Relation, keep: Keep) -> _Relation:
        marked = self._marked(rows, keep)
        self._refuse_changed_by_hand(marked, rows.columns)
        # After a first publish there is no older table to go back to, and an empty one keeps readers' views alive.
        columns = self.undo.columns or rows.columns
        added_by_hand = without(rows.columns, [*names_of(columns), *self._published.columns])
        columns = [*columns, *added_by_hand]
        selects = [f"select {self._as(columns, rows.columns)} from {marked} as marked where not _gate_was_added"]
        if self.undo.removed:
            selects.append(f"select {self._as(columns, self.undo.columns)} from {self._replaced}")
        return _Relation(keep("rewound", " union all ".join(selects)), columns)

    def _as(self, wanted: Sequence[Column], present: Sequence[Column]) -> str:
        """A select list that gives the wanted columns from rows that have the present ones."""
        identity = self._published.identity
        zones = {column.name: identity.zone_of(column.name) for column in wanted} if identity else {}
        return self._engine.dialect.converted_columns(wanted, present, zones)

    def _row_hash(self, columns: Sequence[Column]) -> str:
        identity = identity_of(self._published, columns)
        if without(identity, names_of(columns)):
            raise self._changed_by_hand()
        return self._engine.dialect.row_hash(identity, "new_row")

    def _marked(self, rows: _Relation, keep: Keep) -> str:
        """The rows, with `_gate_was_added`. Of equal rows that have no key, as many have it as the step added."""
        if not self.undo.hashed or self.undo.key:
            was_added = f"coalesce({self.may_have_added(rows.columns)}, false)" if self.undo.added else "false"
            return f"(select *, {was_added} as _gate_was_added from {rows.sql} as new_row)"
        return keep(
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
