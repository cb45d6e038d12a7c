"""How a candidate's columns differ from the published table's."""

from collections.abc import Sequence
from dataclasses import dataclass

from dbt_gate.facts.publication import Identity
from dbt_gate.facts.tables import Column, Table, names_of, only, without
from dbt_gate.warehouse.base import Engine


@dataclass(frozen=True)
class SchemaChange:
    new: tuple[Column, ...] = ()
    #: Columns that the model had at its last publish and has no more.
    dropped: tuple[Column, ...] = ()
    #: Columns that leave the table, as they do where the build says which it has.
    removed: tuple[Column, ...] = ()
    #: Old and new. A new collation counts.
    retyped: tuple[tuple[Column, Column], ...] = ()
    #: Old and new: a new column that takes the values of another.
    renamed: tuple[Column, Column] | None = None
    #: It says which column dates the rows, and in which zone.
    identity: Identity | None = None
    #: The table's columns as they are to stand, where adding the new ones at the end does not give that.
    order: tuple[Column, ...] = ()

    def __bool__(self) -> bool:
        """Whether the table's own columns change."""
        return bool(self.new or self.removed or self.retyped or self.order)

    def converted(self, engine: Engine, old: Column, new: Column) -> str:
        """SQL for the value of `old` in the type of `new`. A row stays in its day."""
        return engine.dialect.converted(old, new, self.identity.zone_of(new.name) if self.identity else "UTC")

    @property
    def breaks_views(self) -> bool:
        return bool(self.removed or self.retyped)

    def views_in_the_way(self, engine: Engine, table: Table, replaced: Sequence[Table]) -> list[str]:
        """`replaced` are the views that get a new query along with the change."""
        dropped, retyped = names_of(self.removed), [new.name for _, new in self.retyped]
        broken = engine.views_on(table, dropped, retyped, replaced) if self.breaks_views else []
        return sorted({*broken, *(engine.views_pinning(table) if self.order else ())})

    @classmethod
    def between(
        cls, old: Sequence[Column], new: Sequence[Column], last_published: Sequence[str], removes: bool, identity: Identity | None = None
    ) -> "SchemaChange":
        missing = without(old, names_of(new))
        before = {column.name: column for column in old}
        pairs = [(before[column.name], column) for column in only(new, before)]
        in_place = names_of([*only(old, names_of(new)), *without(new, before)])
        return cls(
            order=tuple(new) if removes and in_place != names_of(new) else (),
            new=tuple(without(new, before)),
            dropped=tuple(missing if removes else only(missing, last_published)),
            removed=tuple(missing if removes else ()),
            retyped=tuple((was, now) for was, now in pairs if was.collated_type != now.collated_type),
            identity=identity,
        )
