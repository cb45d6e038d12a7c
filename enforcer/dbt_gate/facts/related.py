"""What the warehouse shows of why one of dbt's own tests failed."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Orphans:
    """Failing rows of a `relationships` test that point at rows which a gated model set aside."""

    rows: int
    #: The node that the test points at, and the one that has those rows in its quarantine or queue: that one, or an ancestor.
    target: str
    holder: str
    #: The nodes that the tested model could wait for in their place: the holder, or else the target's nearest ancestors.
    homes: tuple[str, ...]
    #: For the target and each of those, the line of SQL that makes dbt build it first.
    depends_on: dict[str, str]


@dataclass(frozen=True)
class Retries:
    """A `unique` test fails only on rows that repeat another exactly, which the grain of a later model would collapse."""

    collapser: str
