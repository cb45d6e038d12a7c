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
    #: Columns that leave the table, which only `replace` does to it.
    removed: tuple[Column, ...] = ()
    #: Old and new. A new collation counts.
    retyped: tuple[tuple[Column, Column], ...] = ()
    #: Old and new: a new column that takes the values of another.
    renamed: tuple[Column, Column] | None = None
    #: It says which column dates the rows, and in which zone.
    identity: Identity | None = None

    def __bool__(self) -> bool:
        """Whether the table's own columns change."""
        return bool(self.new or self.removed or self.retyped)

    def converted(self, engine: Engine, old: Column, new: Column) -> str:
        """SQL for the value of `old` in the type of `new`. A row stays in its day."""
        return engine.dialect.converted(old, new, self.identity.zone_of(new.name) if self.identity else "UTC")

    def views_in_the_way(self, engine: Engine, table: Table, next_version: Table | None) -> list[str]:
        dropped, retyped = names_of(self.removed), [new.name for _, new in self.retyped]
        return engine.views_on(table, dropped, retyped, next_version) if dropped or retyped else []

    @classmethod
    def between(
        cls, old: Sequence[Column], new: Sequence[Column], last_published: Sequence[str], removes: bool, identity: Identity | None = None
    ) -> "SchemaChange":
        missing = without(old, names_of(new))
        before = {column.name: column for column in old}
        pairs = [(before[column.name], column) for column in only(new, before)]
        return cls(
            new=tuple(without(new, before)),
            dropped=tuple(missing if removes else only(missing, last_published)),
            removed=tuple(missing if removes else ()),
            retyped=tuple((was, now) for was, now in pairs if was.collated_type != now.collated_type),
            identity=identity,
        )
