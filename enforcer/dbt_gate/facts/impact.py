"""What a publish would do to one table, in counts. The guards decide from this alone."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date


@dataclass(frozen=True)
class Impact:
    model: str
    table: str
    #: "ours", "none" (no table yet), "other_ledger", "other_model", "foreign" or "unrecorded" (marked as ours, and not in the ledger).
    #: Nothing more is measured on a table that is not ours.
    ownership: str
    added: int = 0
    changed: int = 0
    removed: int = 0
    #: Rows before and after, per day in window mode and under None in replace mode.
    sizes: Mapping[date | None, tuple[int, int]] = field(default_factory=dict)
    outside_window: int = 0
    #: Candidate rows whose key is missing or repeated, where rows are matched by key.
    unkeyed: int = 0
    #: Published rows of other days whose keys the candidate has.
    moved: int = 0
    #: Published rows that would be changed or removed, where history is kept.
    rewritten: int = 0
    new_columns: tuple[str, ...] = ()
    dropped_columns: tuple[str, ...] = ()
    #: Name, old type and new type.
    retyped_columns: tuple[tuple[str, str, str], ...] = ()
    #: Published rows that stay, and whose values the new types cannot hold.
    lossy: int = 0
    views_in_the_way: tuple[str, ...] = ()
    checksum: str | None = None
    #: Each numeric column's sum before and after. Only a dry run measures it.
    totals: Mapping[str, tuple[str | None, str | None]] = field(default_factory=dict)
