"""What is known of a product's builds and tests: from dbt's artifacts, the warehouse and the ledger."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime

from dbt_gate.facts import Json
from dbt_gate.facts.window import Window, moment

#: The layout of everything stored. The dbt package has the same number in its `versions` macro.
FORMAT = 1


@dataclass(frozen=True)
class Result:
    """How one node fared in one dbt invocation."""

    id: str
    invocation_id: str
    status: str
    started_at: datetime
    finished_at: datetime
    failures: int = 0
    #: For a test, `TestNode.definition` as it ran.
    definition: str = ""
    #: Why it cannot count, if it cannot.
    doubt: str | None = None
    #: dbt_gate's own refusals. No other error text is kept.
    mistakes: tuple[str, ...] = ()
    #: What the package's helpers noted in a model's SQL.
    marks: tuple[Json, ...] = ()
    #: When it last failed, and in which invocation, whatever it has done since.
    last_failure: tuple[datetime, str] | None = None

    @property
    def broke(self) -> bool:
        return self.status not in ("success", "pass", "warn", "fail", "no-op")

    def merged(self, other: "Result | None") -> "Result":
        """The newer of two results of one node, with the memory of both."""
        if other is None:
            return self
        newer = other if other.finished_at > self.finished_at else self
        return replace(newer, last_failure=max(filter(None, (self.last_failure, other.last_failure)), default=None))


@dataclass(frozen=True)
class Stamp:
    """One build of a gated model. docs/architecture.md explains the fields."""

    build_id: str
    invocation_id: str
    candidate: str
    started_at: datetime
    finished_at: datetime
    now: datetime
    window: Window
    trial: bool
    backfill: bool
    publish: Json | None
    marks: tuple[Json, ...]
    parents: Mapping[str, str | None]
    history_parents: tuple[str, ...]
    counts: Mapping[str, int]
    reasons: Mapping[str, int]
    repairs: Mapping[str, int]
    traits: Json
    tests: Mapping[str, Json]

    @classmethod
    def from_json(cls, stored: Json) -> "Stamp":
        values = {name: stored[name] for name in cls.__dataclass_fields__}
        values |= {name: moment(stored[name]) for name in ("started_at", "finished_at", "now")}
        values |= {name: tuple(stored[name]) for name in ("marks", "history_parents")}
        return cls(**values | {"window": Window.from_json(stored["window"])})

    @property
    def fingerprints(self) -> dict[str, str]:
        return {test: entry["fingerprint"] for test, entry in self.tests.items()}

    @property
    def key(self) -> list[str]:
        return list(self.traits.get("key", ()))

    @property
    def ignore(self) -> list[str]:
        return list(self.traits.get("ignore", ()))

    @property
    def reads_window(self) -> bool:
        return "window_column" in self.traits or any("window" in mark for mark in self.marks)


@dataclass(frozen=True)
class EvidenceRow:
    """What a dbt_gate test stored."""

    invocation_id: str
    build_id: str | None
    fingerprint: str
    outcome: str
    failures: int
    denominator: int | None
    observed: float | None
    message: str
    measures: str | None
    pin: str | None
    query: str | None
    breakdown: str | None


@dataclass(frozen=True)
class Publication:
    """The state of one published table after a publish, a rollback or an adoption."""

    run_id: int
    model_id: str
    relation: str
    action: str
    #: The run that last changed its rows. 0 stands for no table.
    version: int
    previous_version: int
    build_id: str | None = None
    #: Every build that went into that publish.
    builds: tuple[str, ...] = ()
    #: After a rollback, the build that was taken back.
    taken_back: str | None = None
    window: Window | None = None
    #: The end of the newest window whose rows it holds.
    reaches: str | None = None
    #: The model's columns. The table may have more, which the model once had.
    columns: tuple[str, ...] = ()
    checksum: str | None = None
    grants: Json = field(default_factory=dict)
    #: What the strategy needs in order to take this publish back.
    undo: Json = field(default_factory=dict)


@dataclass(frozen=True)
class Evidence:
    """Everything that one product's verdict is decided from."""

    #: The invocation that is being enforced, and the clock that its vars give.
    invocation_id: str
    window: Window
    now: datetime
    #: The newest result of each node, and the ids of those that came in files rather than from the ledger.
    results: Mapping[str, Result]
    given: frozenset[str]
    stamps: Mapping[str, Stamp]
    rows: Mapping[str, EvidenceRow]
    #: The rows now in each candidate that exists.
    candidate_rows: Mapping[str, int]
    publications: Mapping[str, Publication]
    last_published_at: datetime | None
