"""Followers are built after the publish. What is known of those that are still to be."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime

from dbt_gate.facts.window import Moment


@dataclass(frozen=True)
class Debt:
    """The ledger's memory of one follower, or of a view that a change of columns dropped."""

    #: Since when it is owed a build. None if it is not.
    owed_since: Moment | None = None
    #: When its last good build began.
    built_at: Moment | None = None
    #: Whether a run that left it owed was a --full-refresh.
    full_refresh: bool = False
    #: Whether its last build ended in an error.
    failed: bool = False


@dataclass(frozen=True)
class TableState:
    """One published table, as far as its followers care."""

    #: When the build began that is still to be published, if there is one, and the followers that were selected with it.
    pending_since: datetime | None = None
    selected_followers: tuple[str, ...] = ()
    #: When it was last published or rolled back.
    changed_at: datetime | None = None


@dataclass(frozen=True)
class Followers:
    """What became of a job's followers, by label."""

    built: tuple[str, ...] = ()
    #: Followers, and tests on them.
    failed: tuple[str, ...] = ()
    #: Those that wait for a product that is not published, or for a node that failed.
    skipped: tuple[str, ...] = ()
    #: Those that could be built now and were not, and the dbt command that builds them.
    owed: tuple[str, ...] = ()
    command: str | None = None
    #: Incremental ones that keep rows which a rollback took back, and the dbt command that mends them.
    outdated: tuple[str, ...] = ()
    refresh_command: str | None = None
    #: Snapshots that keep such rows, and that no command mends.
    stuck: tuple[str, ...] = ()
    #: By dbt's id, the status of each node and test that was run after the publish.
    results: Mapping[str, str] = field(default_factory=dict)

    def then(self, later: "Followers") -> "Followers":
        """After one more round."""
        built, failed = {*self.built, *later.built}, {*self.failed, *later.failed}
        skipped = {*self.skipped, *later.skipped} - built - failed - {*later.owed}
        later = replace(later, results={**self.results, **later.results})
        return replace(later, built=tuple(sorted(built)), failed=tuple(sorted(failed)), skipped=tuple(sorted(skipped)))

    @property
    def troubles(self) -> list[str]:
        """A sentence for each way in which followers are behind their tables."""
        sentences = []
        if self.failed:
            sentences.append(f"These failed after the publish, which stands: {', '.join(self.failed)}.")
        if self.skipped:
            sentences.append(f"Followers skipped until all that they read is published and built: {', '.join(self.skipped)}.")
        if self.owed:
            sentences.append(f"Followers that are owed a build: {', '.join(self.owed)}. Run: {self.command}")
        if self.outdated:
            sentences.append(f"Incremental followers keep what was rolled back: {', '.join(self.outdated)}. Run: {self.refresh_command}")
        if self.stuck:
            sentences.append(f"These snapshots keep what was rolled back, until each row changes: {', '.join(self.stuck)}.")
        return sentences
