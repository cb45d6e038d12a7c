"""Work out a table's next version. A part that loses a row is written again without it, and every other part is shared."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from dbt_gate.errors import DatabaseError
from dbt_gate.facts.tables import Column, Table, column_list, names_of, only, without
from dbt_gate.ledger import status
from dbt_gate.publish.changes import ChangeSet
from dbt_gate.publish.versioned.catalog import Version, digest
from dbt_gate.publish.versioned.views import select_list, stored_rows
from dbt_gate.warehouse.versioning import PART, VersioningEngine


@dataclass(frozen=True)
class PendingVersion:
    """A version, and the rows that must be written before it can be read."""

    version: Version
    #: The table that they go to, and the columns that its readers are likely to filter by.
    holder: Table
    filtered_by: Sequence[Column] = ()
    #: It gives the version's columns and PART. None if there is nothing to write.
    select: str | None = None
    small: bool = False

    def write(self, engine: VersioningEngine) -> None:
        if not engine.exists(self.holder):
            engine.create_in_parts(self.holder, self.version.columns, self.filtered_by)
            engine.comment_as_personal(self.holder)
        if self.select:
            engine.insert_select(self.holder, [*self.version.columns, Column(PART, PART, "", "")], self.select, self.small)


def draft_of(change: ChangeSet, engine: VersioningEngine, old: Version | None, id: str, seal: str) -> PendingVersion:
    columns = columns_after(change)
    dated = only(columns, [change.stamp.traits.window_column] if change.plan.mode == "window" else [])
    filtered_by = [column for column in dated if column.kind == "date"]
    # A new column starts a new table, so the rows before it need not be written again.
    holder = engine.dialect.gate_table(f"rows_{digest([change.table.label, columns, filtered_by])}", change.model)

    def as_parts(rows: str, present: Sequence[Column], slice: str) -> str:
        """A part is a slice of the table as one publish left it: a day, or else the rows that came together."""
        typed = f"select {', '.join(select_list(columns, present))}, {slice} as _gate_slice from {rows}"
        day = f"cast({engine.dialect.day_of(dated[0], change.stamp.window.zone)} as {engine.types['text']})" if dated else "null"
        return f"select {column_list(columns)}, concat(coalesce({day}, _gate_slice), '_{id}') as {PART} from ({typed}) as typed"

    if old is None or change.plan.whole:
        shared, expected = {}, change.arriving_count
        selects = [as_parts(change.arriving, change.columns, f"'{id}'")]
    else:
        sizes = parts_to_rewrite(change, engine, old)
        shared = {name: [part for part in parts if part not in sizes] for name, parts in old.parts.items()}
        expected = sum(sizes.values()) - change.removed_count + change.added_count
        selects = [as_parts(change.added, change.columns, f"'{id}'")]
        if sum(sizes.values()) > change.removed_count:
            stay = f"{rows_of(engine, old, list(sizes))} as old_row where not coalesce({is_removed(change)}, false)"
            selects.append(as_parts(stay, old.columns, f"split_part({PART}, '_', 1)"))

    select = "\nunion all\n".join(selects)
    written = dict(engine.rows(f"select {PART}, count(*) from ({select}) as drafted group by {PART}"))
    if sum(written.values()) != expected:
        raise DatabaseError(f"The rows of {change.model.label} changed while they were being published.")
    parts = {name: parts for name, parts in shared.items() if parts}
    parts[holder.name] = sorted([*parts.get(holder.name, []), *written])
    return PendingVersion(Version(id, change.table, seal, tuple(columns), parts), holder, filtered_by, select if written else None)


def columns_after(change: ChangeSet) -> list[Column]:
    now = {column.name: column for column in change.columns}
    stay = without(change.old_columns, names_of(change.schema.removed))
    return [now.get(column.name, column) for column in stay] + without(change.columns, names_of(stay))


def is_removed(change: ChangeSet) -> str:
    return f"({' or '.join(f'({scope.inside})' for scope in change.scopes)}) and {change.is_removed}" if change.removed_count else "1 = 0"


def parts_to_rewrite(change: ChangeSet, engine: VersioningEngine, old: Version) -> Mapping[str, int]:
    """With their sizes. A retyped column is converted in every part, as it would be in a table."""
    parts = [part for each in old.parts.values() for part in each]
    if not change.schema.retyped:
        losing = f"select distinct {PART} from {rows_of(engine, old, parts)} as old_row where {is_removed(change)}"
        parts = [part for (part,) in engine.rows(losing)] if change.removed_count else []
    return dict(engine.rows(f"select {PART}, count(*) from {rows_of(engine, old, parts)} as stored group by {PART}")) if parts else {}


def rows_of(engine: VersioningEngine, version: Version, parts: Sequence[str]) -> str:
    where = f"{PART} in ({engine.literals(parts)})"
    return "({})".format(
        " union all ".join(stored_rows(engine, holder, version.columns, where, with_part=True) for holder in version.parts)
    )


def emptied(version: Version, id: str) -> Version:
    return replace(version, id=id, parts={name: [] for name in version.parts})


def status_draft(
    engine: VersioningEngine, view: Table, update: status.StatusUpdate, old: Version | None, id: str, seal: str
) -> PendingVersion:
    """`gate_status` is a row a product and day, so each version is a whole copy."""
    columns = tuple(Column(name, name, engine.types[kind], kind) for name, kind in status.COLUMNS.items())
    holder = engine.dialect.gate_table(f"gate_status__rows_{digest(view.label)}")
    rows = [engine.select_of(update.rows)]
    if old:
        updated = update.replaced(engine)
        rows.append(f"select {column_list(columns)} from {holder} where {PART} = '{old.id}' and not coalesce({updated}, false)")
    select = f"select *, '{id}' as {PART} from ({' union all '.join(rows)}) as status"
    return PendingVersion(Version(id, view, seal, columns, {holder.name: [id]}), holder, select=select, small=True)
