"""What a gated model's build records about itself. docs/architecture.md explains the fields."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from dbt_gate.facts.window import Moment, Window


@dataclass(frozen=True)
class Mark:
    """What a helper noted in a model's SQL: a window, or a published table that was read."""

    window: Window | None = None
    #: The model whose published table was read, and its version then. 0 stands for no table.
    read: str | None = None
    version: int = 0
    #: Set if the table was read as this build of it would leave it.
    build_id: str | None = None
    #: The model reads only what lies past its own published rows.
    watermark: bool = False


@dataclass(frozen=True)
class Traits:
    """What the enforcer needs to know of a model's rules."""

    #: The grain's columns, and those that it leaves out of a comparison.
    key: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    #: Whether the build guarantees one row a key.
    unique: bool = False
    #: Whether a published row must never change, in any mode.
    keeps_history: bool = False
    window_column: str | None = None
    #: The column that dates a row.
    day: str | None = None
    #: How the queue knows a row again. macros/gated/row_traits.sql explains them.
    by_day: bool = False
    carries: bool = False
    build_time: tuple[str, ...] = ()
    about: Mapping[str, tuple[str, ...]] = field(default_factory=dict)


@dataclass(frozen=True)
class Counts:
    input: int
    accepted: int
    quarantined: int
    duplicate: int

    @property
    def add_up(self) -> bool:
        return self.input == self.accepted + self.quarantined + self.duplicate


@dataclass(frozen=True)
class Repairs:
    applied: int = 0
    unmatched: int = 0
    #: Those of the applied ones that brought their rows along.
    carried: int = 0
    lapsed: int = 0


@dataclass(frozen=True)
class Breakdown:
    title: str
    query: str


@dataclass(frozen=True)
class Judgement:
    """What a rule found, in a build or in a test."""

    outcome: str
    failures: int
    message: str
    denominator: int | None = None
    observed: float | None = None
    #: JSON text that later nights compare with.
    measures: str | None = None
    pin: str | None = None
    #: SQL that lists the failing rows.
    query: str | None = None
    breakdown: Breakdown | None = None


@dataclass(frozen=True)
class BuiltTest:
    fingerprint: str
    #: None for a rule that its test judges, and not the build.
    finding: Judgement | None = None


@dataclass(frozen=True)
class BuiltFor:
    """The `gate_publish` that a build was made for."""

    mode: str
    column: str | None = None


@dataclass(frozen=True)
class Stamp:
    """One build of a gated model."""

    build_id: str
    invocation_id: str
    candidate: str
    started_at: Moment
    finished_at: Moment
    now: Moment
    window: Window
    trial: bool
    backfill: bool
    publish: BuiltFor | None
    marks: tuple[Mark, ...]
    parents: Mapping[str, str | None]
    history_parents: tuple[str, ...]
    counts: Counts
    reasons: Mapping[str, int]
    repairs: Repairs
    traits: Traits
    tests: Mapping[str, BuiltTest]

    @property
    def fingerprints(self) -> dict[str, str]:
        return {test: built.fingerprint for test, built in self.tests.items()}

    @property
    def reads_window(self) -> bool:
        return self.traits.window_column is not None or any(mark.window for mark in self.marks)
