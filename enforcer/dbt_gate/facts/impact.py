"""What a publish would do to one table, in counts. The guards decide from this alone."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from typing import Literal

from dbt_gate.facts.publication import Identity

#: What has the model's name:
#:   none, view     no table
#:   placeholder    a table that is no history: the empty one that a build made, or an old candidate
#:   unclaimed      a table without a seal, which the first publish takes over
#:   ours           a table that this ledger has sealed for this model
#:   unrecorded     one with that seal, which the ledger does not know
#:   other_model, other_ledger   one with another seal
#:   filtered       one whose rows row-level security keeps from us
Ownership = Literal["none", "view", "placeholder", "unclaimed", "ours", "unrecorded", "other_model", "other_ledger", "filtered"]
WRITABLE = ("none", "view", "placeholder", "unclaimed", "ours")
#: Only these can hold history, so only these have guards.
GUARDED = ("unclaimed", "ours")


@dataclass(frozen=True)
class Preview:
    """What a change does to a table's numbers, for a reviewer. It has no row's values."""

    #: In words, the rows that were compared, if they are not all.
    part: str | None
    #: For each column, the rows that keep their key and get another value in it.
    changed_columns: Mapping[str, int]
    #: Each numeric column's sum before and after.
    totals: Mapping[str, tuple[str | None, str | None]]
    exposures: tuple[str, ...]


@dataclass(frozen=True)
class Impact:
    model: str
    table: str
    #: Nothing more is measured on a table that is not WRITABLE.
    ownership: Ownership
    #: Whether the table holds rows that readers rely on.
    has_history: bool = False
    added: int = 0
    changed: int = 0
    removed: int = 0
    #: Rows before and after, per day in window mode and else under None.
    sizes: Mapping[date | None, tuple[int, int]] = field(default_factory=dict)
    outside_window: int = 0
    #: Candidate rows whose key is missing or repeated, where rows are matched by key.
    unkeyed: int = 0
    #: Rows that dbt's strategy leaves with a grain's key that another has.
    repeated: int = 0
    #: Whether the rows that the strategy was given a copy of have changed since.
    copy_is_stale: bool = False
    #: Published rows of other days whose keys the candidate has.
    moved: int = 0
    #: Published rows that would be changed or removed, where history is kept.
    rewritten: int = 0
    #: How the table's rows were identified at its last publish, where that is known, and how they would be.
    identity_before: Identity | None = None
    identity: Identity | None = None
    #: The former window column, if the present one takes its values.
    renamed_from: str | None = None
    #: For each column that newly identifies rows, the published rows that have no value in it.
    blank: Mapping[str, int] = field(default_factory=dict)
    #: Published rows that would go because the key no longer tells them apart.
    collapsed: int = 0
    #: For each other table, its rows that refer to rows that would go. None where we may not count them.
    orphans: Mapping[str, int | None] = field(default_factory=dict)
    new_columns: tuple[str, ...] = ()
    dropped_columns: tuple[str, ...] = ()
    #: Name, old type and new type.
    retyped_columns: tuple[tuple[str, str, str], ...] = ()
    #: Published rows that stay, and whose values the new types cannot hold.
    lossy: int = 0
    #: Views that people built, and that the publish would break.
    views_in_the_way: tuple[str, ...] = ()
    checksum: str | None = None
    #: Only a dry run and `check` measure it.
    preview: Preview | None = None
