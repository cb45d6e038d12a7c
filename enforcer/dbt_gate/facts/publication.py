"""The state of a published table after a change, and how to take that change back."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from dbt_gate.facts.tables import Column, Constraint, Index, View
from dbt_gate.facts.window import Window


@dataclass(frozen=True)
class RowsUndo:
    """For a table that is changed in place."""

    #: SQL on `new_row`: where the added rows lie.
    scope: str
    #: Whether their hashes were kept too, since other rows lie there.
    hashed: bool
    added: int
    removed: int
    #: The table's columns before the change.
    columns: tuple[Column, ...]
    #: The run that its tables are named after. None where they have no number.
    step: int | None = None
    #: The columns that the hashes are over. Where it is empty, they are the publication's.
    identity: tuple[Column, ...] = ()
    #: The grain's columns, if no two rows share them.
    key: tuple[str, ...] = ()


@dataclass(frozen=True)
class VersionUndo:
    """For a table that is kept in versions."""

    #: The version before the change, if there was one.
    version: str | None


@dataclass(frozen=True)
class Identity:
    """How the rows of a published table are told apart, and so which of them a batch stands in for."""

    mode: str
    #: The columns that `merge` or `append` match rows by.
    key: tuple[str, ...] = ()
    #: The keys of the grains that guarantee one row a key.
    grains: tuple[tuple[str, ...], ...] = ()
    #: The window column.
    column: str | None = None
    #: The zone of its days, if each batch is one window.
    zone: str | None = None

    @property
    def matched_by(self) -> tuple[str, ...]:
        return (self.column,) if self.column else self.key

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys([*self.matched_by, *(name for grain in self.grains for name in grain)]))

    def columns_gained_since(self, before: "Identity") -> set[str]:
        return (set(self.matched_by) - set(before.matched_by)) | (set(self.columns) - set(before.columns))

    def zone_of(self, column: str) -> str:
        """The zone in which a date of this column begins, should it be retyped to a time."""
        return self.zone if self.zone and column == self.column else "UTC"


@dataclass(frozen=True)
class Publication:
    """One published table or view after a publish, a rollback or an adoption."""

    run_id: int
    model_id: str
    relation: str
    action: str
    #: The run that last changed its rows. 0 stands for no table.
    version: int
    previous_version: int
    build_id: str | None = None
    #: The builds of work tables that went into that publish.
    builds: tuple[str, ...] = ()
    #: After a rollback, the build that was taken back.
    taken_back: str | None = None
    window: Window | None = None
    #: The end of the newest window whose rows it holds.
    reaches: str | None = None
    #: The model's columns. The table may have more, which the model once had.
    columns: tuple[str, ...] = ()
    checksum: str | None = None
    #: None where it is not known, as after an adoption.
    identity: Identity | None = None
    #: Those of the model's contract.
    constraints: tuple[Constraint, ...] = ()
    #: Those that the publish asked for.
    indexes: tuple[Index, ...] = ()
    #: The roles that were given each privilege.
    grants: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    undo: RowsUndo | VersionUndo | None = None
    #: It published the same batch again, so that at most ignored columns changed.
    replayed: bool = False
    #: The table was not the one that the publication before it left, so no rollback leads back to that one.
    starts_anew: bool = False
    #: Whether post-hooks ran with it.
    hooked: bool = False
    pointer: View | None = None
    #: For a view: its definition, and that of the one which its first publish took over.
    view: View | None = None
    view_before: View | None = None
    #: See `BuiltFor.views_read`.
    views_read: tuple[View, ...] = ()
    #: The view took the place of a table, whose rows are not kept.
    replaced_table: bool = False

    @property
    def is_step(self) -> bool:
        """Whether it is a publish that changed the table, and so needs an `undo`."""
        return self.action == "publish" and self.version == self.run_id and not self.replayed


def by_model(publications: Iterable[Publication]) -> Mapping[str, list[Publication]]:
    """In their order. A model that has none gives an empty list."""
    grouped = defaultdict(list)
    for publication in publications:
        grouped[publication.model_id].append(publication)
    return grouped
