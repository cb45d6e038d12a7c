"""What is known of a product's builds and tests: from dbt's artifacts, the warehouse and the ledger."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime

from dbt_gate.facts.publication import Publication
from dbt_gate.facts.stamp import Judgement, Mark, Stamp, Undated
from dbt_gate.facts.window import Moment, Window


@dataclass(frozen=True)
class Result:
    """How one node fared in one dbt invocation."""

    id: str
    invocation_id: str
    status: str
    started_at: Moment
    finished_at: Moment
    failures: int = 0
    #: For a test, `TestNode.definition` as it ran. Empty if nothing tells.
    definition: str = ""
    #: Why it cannot count, if it cannot.
    doubt: str | None = None
    #: dbt_gate's own refusals, and a database's words that quote no row. No other error text is kept.
    mistakes: tuple[str, ...] = ()
    #: What the package's helpers noted in a model's SQL.
    marks: tuple[Mark, ...] = ()
    #: When it last failed, and in which invocation, whatever it has done since.
    last_failure: tuple[Moment, str] | None = None
    #: When a run with --full-refresh last selected it.
    refresh_asked_at: Moment | None = None

    @property
    def broke(self) -> bool:
        return self.status not in ("success", "pass", "warn", "fail", "no-op")

    @property
    def failed(self) -> bool:
        """Whether it makes dbt exit 1."""
        return self.status == "fail" or (self.broke and self.status != "skipped")

    def merged(self, other: "Result | None") -> "Result":
        """The newer of two results of one node, with the memory of both."""
        if other is None:
            return self
        newer = other if other.finished_at > self.finished_at else self
        return replace(
            newer,
            definition=newer.definition or (other.definition if other.finished_at == self.finished_at else ""),
            last_failure=max(filter(None, (self.last_failure, other.last_failure)), default=None),
            refresh_asked_at=max(filter(None, (self.refresh_asked_at, other.refresh_asked_at)), default=None),
        )


@dataclass(frozen=True)
class EvidenceRow:
    """What a dbt_gate test stored."""

    invocation_id: str
    build_id: str | None
    fingerprint: str
    finding: Judgement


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
    #: The nodes that the invocation itself ran, whatever has run them since.
    ran: frozenset[str] = frozenset()
    #: Whether the invocation's vars name its window.
    names_window: bool = False
    #: Whether `now` is not the real time of the invocation.
    clock_moved: bool = False
    #: For the plain models that have any, the rows that are in no window. A gated model's are in its stamp.
    undated: Mapping[str, Undated] = field(default_factory=dict)
    #: The stamps of the product's published views.
    views: Mapping[str, Stamp] = field(default_factory=dict)
    #: The models whose published builds a dry run has since overwritten. Their stamps here are those of the published builds.
    overwritten: frozenset[str] = frozenset()
    #: The builds that the product's last hold was about, if it has post-hooks.
    held_builds: frozenset[str] = frozenset()
    #: The digest of the --vars that post-hooks would see.
    vars: str = ""
    #: The unpublished builds of other products that its tests compare with, and which of the products that it reads are held.
    compared_with: Mapping[str, Stamp] = field(default_factory=dict)
    held_products: frozenset[str] = frozenset()

    @property
    def all_stamps(self) -> dict[str, Stamp]:
        return {**self.stamps, **self.views}

    def stamp_of(self, node: str) -> Stamp | None:
        """The stamp of a gated model, or of a published view."""
        return self.stamps.get(node) or self.views.get(node)

    def is_published(self, node: str) -> bool:
        """Whether readers have the model's last build."""
        stamp = self.stamp_of(node)
        return stamp is not None and stamp.is_published(self.publications.get(node))
