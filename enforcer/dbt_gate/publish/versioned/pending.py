"""Work out a table's next version. A part that loses a row is written again without it, and every other part is shared."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from dbt_gate.errors import DatabaseError
from dbt_gate.facts.product import Model
from dbt_gate.facts.tables import Column, Table, column_list, only
from dbt_gate.ledger import status
from dbt_gate.publish.changes import ChangeSet
from dbt_gate.publish.versioned.catalog import Version, digest
from dbt_gate.publish.versioned.views import stored_rows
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
            written = f"endswith({PART}, {engine.literal(self.version.id)})"
            engine.insert_select(self.holder, [*self.version.columns, Column(PART, PART, "", "")], self.select, written, self.small)


@dataclass(frozen=True)
class VersionLayout:
    """How the rows of one new version are laid out."""

    engine: VersioningEngine
    model: Model
    table: Table
    columns: Sequence[Column]
    #: The column that a `window` mode goes by, and the zone of its days.
    dated_by: str | None
    zone: str
    id: str
    seal: str

    @property
    def filtered_by(self) -> list[Column]:
        return [column for column in only(self.columns, [self.dated_by]) if column.kind == "date"]

    def as_parts(self, rows: str, present: Sequence[Column], slice: str | None = None) -> str:
        """A part is a slice of the table as one publish left it: a day, or else the rows that came together."""
        engine = self.engine
        values = engine.dialect.converted_columns(self.columns, present, {self.dated_by: self.zone} if self.dated_by else {})
        typed = f"select {values}, {slice or engine.literal(self.id)} as _gate_slice from {rows}"
        day = "null"
        for column in only(self.columns, [self.dated_by]):
            day = f"cast({engine.dialect.day_of(column, self.zone)} as {engine.types['text']})"
        return f"select {column_list(self.columns)}, concat(coalesce({day}, _gate_slice), '_{self.id}') as {PART} from ({typed}) as typed"

    def pending(self, selects: Sequence[str], expected: int, shared: Mapping[str, list[str]]) -> PendingVersion:
        """`shared` are the parts that stay as they are."""
        # A new column starts a new table, so the rows before it need not be written again.
        holder = self.engine.dialect.gate_table(f"rows_{digest([self.table.label, self.columns, self.filtered_by])}", self.model)
        select = "\nunion all\n".join(selects)
        written = dict(self.engine.rows(f"select {PART}, count(*) from ({select}) as pending group by {PART}"))
        if sum(written.values()) != expected:
            raise DatabaseError(f"The rows of {self.model.label} changed while they were being published.")
        parts = {name: parts for name, parts in shared.items() if parts}
        parts[holder.name] = sorted([*parts.get(holder.name, []), *written])
        version = Version(self.id, self.table, self.seal, tuple(self.columns), parts)
        return PendingVersion(version, holder, self.filtered_by, select if written else None)

    def copy_of_table(self) -> PendingVersion:
        """The rows that the table has now."""
        return self.pending([self.as_parts(self.table.sql, self.columns)], self.engine.count(self.table), {})


def pending_version_of(change: ChangeSet, engine: VersioningEngine, old: Version | None, id: str, seal: str) -> PendingVersion:
    stamp = change.stamp
    columns = change.row_change.columns_after if old else change.columns
    layout = VersionLayout(engine, change.model, change.table, columns, stamp.traits.window_column, stamp.window.zone, id, seal)
    if old is None or change.plan.covers_table:
        return layout.pending([layout.as_parts(change.arriving, change.columns)], change.arriving_count, {})

    sizes = parts_to_rewrite(change, engine, old)
    shared = {name: [part for part in parts if part not in sizes] for name, parts in old.parts.items()}
    selects = [layout.as_parts(change.added, change.columns)]
    if sum(sizes.values()) > change.removed_count:
        stay = f"{rows_of(engine, old, list(sizes))} as old_row where not coalesce({is_removed(change)}, false)"
        present = list(old.columns)
        if change.schema.renamed:
            before, after = change.schema.renamed
            stay = f"(select *, {change.schema.converted(engine, before, after)} as {after.sql} from {stay}) as filled"
            present.append(after)
        selects.append(layout.as_parts(stay, present, f"split_part({PART}, '_', 1)"))
    return layout.pending(selects, sum(sizes.values()) - change.removed_count + change.added_count, shared)


def is_removed(change: ChangeSet) -> str:
    return (
        f"({' or '.join(f'({scope.inside})' for scope in change.scopes)}) and {change.difference.is_removed}"
        if change.removed_count
        else "1 = 0"
    )


def parts_to_rewrite(change: ChangeSet, engine: VersioningEngine, old: Version) -> Mapping[str, int]:
    """With their sizes. A column that is retyped or renamed is converted in every part, as it would be in a table."""
    parts = [part for each in old.parts.values() for part in each]
    if not change.schema.retyped and not change.schema.renamed:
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


def pending_status(engine: VersioningEngine, view: Table, selects: Sequence[str], id: str, seal: str) -> PendingVersion:
    """`gate_status` is a row a product and day, so each version is a whole copy of what `selects` give."""
    columns = tuple(engine.typed(status.COLUMNS))
    holder = engine.dialect.gate_table(f"gate_status__rows_{digest(view.label)}")
    select = f"select *, '{id}' as {PART} from ({' union all '.join(selects)}) as status"
    return PendingVersion(Version(id, view, seal, columns, {holder.name: [id]}), holder, select=select, small=True)


def status_rows(engine: VersioningEngine, version: Version | None, where: str) -> list[str]:
    """A select of those rows of a `gate_status` that meet a condition, if there is such a table."""
    if version is None:
        return []
    holder = engine.dialect.gate_table(next(iter(version.parts)))
    return [f"select {column_list(version.columns)} from {holder} where {PART} = '{version.id}' and {where}"]
