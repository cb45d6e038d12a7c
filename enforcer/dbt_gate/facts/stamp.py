"""What a gated model's build records about itself. docs/architecture.md explains the fields."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from dbt_gate.facts.publication import Publication
from dbt_gate.facts.tables import Constraint, View
from dbt_gate.facts.window import Moment, Window


@dataclass(frozen=True)
class Mark:
    """What a helper noted in a model's SQL: a window, or a published table that was read."""

    window: Window | None = None
    #: What a plain model filters by that window.
    column: str | None = None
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
    #: The key of every grain that guarantees it.
    grains: tuple[tuple[str, ...], ...] = ()
    #: Whether a published row must never change, in any mode.
    keeps_history: bool = False
    window_column: str | None = None
    #: The column that dates a row.
    day: str | None = None
    #: How the queue knows a row again. macros/gated/row_traits.sql explains them.
    by_day: bool = False
    carries: bool = False
    key_repeats: bool = False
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
    #: What the table `exceptions` asks of the publish. macros/gated/exceptions.sql explains it.
    exceptions: str | None = None
    adds: bool = False
    retracted: int = 0
    retracted_by: tuple[str, ...] = ()


@dataclass(frozen=True)
class Undated:
    """The rows that the model leaves out of every window, since what it gives to `in_window` is NULL."""

    columns: tuple[str, ...]
    rows: int
    #: Those that no publish has told of yet.
    new: int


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
class IncrementalStrategy:
    """The package's publish/strategy.sql has the rest."""

    name: str
    repairable: bool


@dataclass(frozen=True)
class Periods:
    """A span of microbatch periods, in UTC, as --event-time-start and --event-time-end take it."""

    start: str
    end: str
    #: The model's `event_time`, and whether the run named the span.
    column: str | None = None
    given: bool = False


@dataclass(frozen=True)
class Held:
    """What earlier builds had that were never published, and that this one lacks. macros/gated/held_rows.sql explains it."""

    rows: int = 0
    keyed: bool = False
    full_refresh: bool = False
    periods: Periods | None = None


@dataclass(frozen=True)
class HandsOn:
    """What the next build takes over from this one."""

    #: Whether the table `<model>__held` has any.
    rows: bool = False


@dataclass(frozen=True)
class BuiltFor:
    """How a build joins what readers have. The package's publish/plan.sql works it out."""

    mode: str
    column: str | None = None
    materialized: str = "gated"
    #: Whether `gate_publish` gives the mode.
    has_mode: bool = True
    #: Where it does not, on an incremental model.
    strategy: IncrementalStrategy | None = None
    #: The published rows that the strategy was given a copy of, how many they were, and the table that it left.
    reach: str | None = None
    copied: int | None = None
    merged: str | None = None
    periods: Periods | None = None
    #: A view at its own name, and a model's `latest_version_pointer`.
    view: View | None = None
    pointer: View | None = None
    #: For a flagged view: those without the flag between it and the published models, parents first. They change with it.
    views_read: tuple[View, ...] = ()
    #: The columns that `merge` or `append` match rows by.
    key: tuple[str, ...] = ()
    #: SQL for the rows of a `merge` batch that remove their key.
    delete_when: str | None = None
    #: A digest of the SQL and config that it follows, and one of the run's --vars.
    declared: str = ""
    vars: str = ""
    #: Whether the batch becomes the whole table: in `replace` mode, under --full-refresh, or where there is no history.
    whole: bool = False
    full_refresh: bool = False
    #: What is_incremental() said.
    incremental: bool = False
    #: Whether the model has an enforced contract, and its foreign keys, which the batch is made without.
    contracted: bool = False
    foreign_keys: tuple[Constraint, ...] = ()
    had_history: bool = False
    #: The size of the table at the model's name, if that is only an unjudged batch from when the model was built there.
    old_candidate_rows: int | None = None
    #: The run of the table's newest publication when the build began.
    after_run: int = 0
    #: The followers that the same invocation selected.
    followers: tuple[str, ...] = ()

    @property
    def covers_table(self) -> bool:
        """Whether every published row is in its scope."""
        return self.whole or self.reach == "table"

    @property
    def sets_columns(self) -> bool:
        """Whether the table is to have exactly the columns that arrive, in their order."""
        return self.whole or self.merged is not None

    @property
    def is_as_dbt(self) -> bool:
        """Whether the model says nothing of publishing but the flag."""
        return self.materialized != "gated" and not self.has_mode


@dataclass(frozen=True)
class Stamp:
    """One build of a gated model, or of a view that has a next version."""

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
    undated: Undated | None = None
    #: Of the project's other tests, as they were defined then.
    digest_of_tests: str | None = None
    #: False for a model with no rule and no queue. It has no quarantine either.
    splits: bool = True
    #: Whether `now` is not the real time of its run.
    clock_moved: bool = False
    run_started_at: Moment | None = None
    held: Held | None = None
    hands_on: HandsOn | None = None
    #: Whether `build --dry-run` made it, and then the last build that was no dry run.
    dry: bool = False
    replaces: "Stamp | None" = None

    @property
    def real(self) -> "Stamp | None":
        return self.replaces if self.dry else self

    @property
    def fingerprints(self) -> dict[str, str]:
        return {test: built.fingerprint for test, built in self.tests.items()}

    @property
    def plan(self) -> BuiltFor:
        """For the build of a published model."""
        assert self.publish
        return self.publish

    def is_overtaken_by(self, publication: Publication | None) -> bool:
        """A rollback since the build began has taken its rows, or the history under them, out of the next version."""
        if self.publish is None or publication is None or publication.build_id == self.build_id:
            return False
        return publication.action == "rollback" and publication.run_id > self.publish.after_run

    def is_pending(self, publication: Publication | None) -> bool:
        """Whether this build may yet be published."""
        return not (self.trial or self.is_published(publication) or self.is_overtaken_by(publication))

    def is_view_to_make(self, made_at: Moment | None) -> bool:
        """For a view between published models: whether this build has yet to reach the view's own name."""
        has_view = self.publish is not None and self.publish.view is not None
        return has_view and not self.trial and (made_at is None or made_at < self.finished_at)

    def is_published(self, publication: Publication | None) -> bool:
        return publication is not None and publication.build_id == self.build_id

    @property
    def reads_window(self) -> bool:
        return self.traits.window_column is not None or any(mark.window for mark in self.marks)
