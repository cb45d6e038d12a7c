"""What the enforcer concludes."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import timedelta
from enum import IntEnum

from dbt_gate.facts.impact import Impact
from dbt_gate.facts.window import Window

GUARDS = ("shrink", "rewrite", "rewind", "schema-change", "held-rows", "upgrade")
#: The rules about a whole batch, which can raise a false alarm. No other test of ours can be allowed.
BATCH_RULES = ("fresh_commit", "volume", "distribution", "complete", "reconciles")
#: What `--allow` takes, besides the names of a project's own tests.
ALLOWABLE = (*GUARDS, *BATCH_RULES)
#: The exit code where every product is published, and something else failed or is still to be built.
INCOMPLETE = 3


class Decision(IntEnum):
    """The value is the exit code."""

    publish = 0
    hold = 1
    undecided = 2


@dataclass(frozen=True)
class Policy:
    """What the person who runs the enforcer has asked for."""

    max_age: timedelta = timedelta(hours=12)
    allow: frozenset[str] = frozenset()
    reason: str | None = None
    dry_run: bool = False
    #: Names the backfill that this run is a day of.
    backfill: str | None = None
    #: Whether to build the followers that are stale, or only to name them.
    followers: bool = True
    #: Whether a build adds the rows of unpublished batches to its input.
    keep_held_rows: bool = False
    #: The product that `allow` is for, where others are decided along with it.
    allowed_for: str | None = None

    def of(self, product: str) -> "Policy":
        return self if self.allowed_for in (None, product) else replace(self, allow=frozenset(), reason=None)


@dataclass(frozen=True)
class Finding:
    test: str
    check: str
    model: str
    outcome: str
    failures: int
    summary: str
    owner: str | None = None
    runbook: str | None = None
    next_step: str | None = None
    denominator: int | None = None
    observed: float | None = None
    pin: str | None = None
    slot: str | None = None
    measures: str | None = None
    #: It failed, and is a warning only because someone allowed its rule for this build.
    allowed: bool = False

    @property
    def message(self) -> str:
        whose = f"Owner: {self.owner}." if self.owner and self.outcome != "pass" else None
        return " ".join(filter(None, (self.summary, self.next_step and f"{self.next_step}.", whose)))


@dataclass(frozen=True)
class Objection:
    """One reason not to publish."""

    decision: Decision
    #: None where a finding says it all.
    text: str | None
    #: Whether building the product again is the way on.
    rebuild: bool = True


def hold(text: str | None, rebuild: bool = True) -> Objection:
    return Objection(Decision.hold, text, rebuild)


def doubt(text: str, rebuild: bool = True) -> Objection:
    return Objection(Decision.undecided, text, rebuild)


def decision_of(objections: Iterable[Objection]) -> Decision:
    """A failure that counts means hold, whatever else is missing."""
    return min((objection.decision for objection in objections), default=Decision.publish)


@dataclass(frozen=True)
class Verdict:
    product: str
    window: Window | None
    findings: tuple[Finding, ...] = ()
    objections: tuple[Objection, ...] = ()
    #: The four counts of each gated model, by label.
    counts: Mapping[str, Mapping[str, int]] = field(default_factory=dict)
    #: dbt's ids of the product's own models.
    unique_ids: tuple[str, ...] = ()
    #: Names the builds that were judged, so that they are published once.
    publish_id: str = ""
    impacts: tuple[Impact, ...] = ()
    #: What readers have, in a sentence or two.
    headline: str = ""
    rebuild_command: str = ""
    #: What that command has besides the selection, and what takes its place once its day is past.
    rebuild_options: tuple[str, ...] = ()
    backfill_command: str | None = None
    owner: str | None = None
    runbook: str | None = None
    #: Whether an earlier run has published these same builds.
    repeated: bool = False
    #: Its row in the ledger, once recorded.
    run_id: int | None = None
    #: What failed after the commit, such as a post-hook.
    failed: tuple[str, ...] = ()

    def objecting(self, *objections: Objection) -> "Verdict":
        return replace(self, objections=(*self.objections, *objections))

    def finding(self, *findings: Finding) -> "Verdict":
        failures = [hold(None) for finding in findings if finding.outcome == "fail"]
        return replace(self.objecting(*failures), findings=(*self.findings, *findings))

    @property
    def decision(self) -> Decision:
        return decision_of(self.objections)

    @property
    def publish(self) -> bool:
        return self.decision is Decision.publish

    @property
    def shown_impacts(self) -> list[Impact]:
        """What was published, or is previewed."""
        return [impact for impact in self.impacts if self.publish or impact.preview]

    @property
    def problems(self) -> list[str]:
        """Why it is not published, beyond what the findings say."""
        return list(dict.fromkeys(each.text for each in self.objections if each.text and each.decision is self.decision))

    @property
    def next_step(self) -> str | None:
        rebuild = any(each.rebuild for each in self.objections if each.decision is self.decision)
        return self.rebuild_command if rebuild else None

    @property
    def message(self) -> str:
        mend = f"To mend it: {self.next_step}" if self.next_step and self.problems else None
        failed = dict.fromkeys(f"{each.check} on {each.model}" for each in self.findings if each.outcome in ("fail", "error"))
        return " ".join(filter(None, (self.headline, f"Failed: {', '.join(failed)}." if failed else None, *self.problems, mend)))


@dataclass(frozen=True)
class Followers:
    """What became of a job's followers, by label."""

    built: tuple[str, ...] = ()
    #: Followers, and tests on them.
    failed: tuple[str, ...] = ()
    #: Those that wait for a product that is not published, or for a node that failed.
    skipped: tuple[str, ...] = ()
    #: The stale ones that could be built now and were not, and the dbt command that builds them.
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
            sentences.append(f"Stale followers, which need a build: {', '.join(self.owed)}. Run: {self.command}")
        if self.outdated:
            sentences.append(f"Incremental followers keep what was rolled back: {', '.join(self.outdated)}. Run: {self.refresh_command}")
        if self.stuck:
            sentences.append(f"These snapshots keep what was rolled back, until each row changes: {', '.join(self.stuck)}.")
        return sentences


@dataclass(frozen=True)
class Outcome:
    """One run of the enforcer."""

    invocation_id: str | None
    verdicts: tuple[Verdict, ...] = ()
    dry_run: bool = False
    #: What stopped all deciding.
    error: str | None = None
    target: str | None = None
    #: Nodes that failed in dbt and that no verdict accounts for, by label.
    failed: tuple[str, ...] = ()
    #: Nodes that ran well, by label, so that an alert of an earlier failure can end.
    succeeded: tuple[str, ...] = ()
    followers: Followers = field(default_factory=Followers)
    #: Products of followers, which are decided once those are built.
    deferred: tuple[str, ...] = ()
    #: dbt's ids of the nodes that ran, and whose build readers do not have.
    withheld: tuple[str, ...] = ()

    @property
    def decision(self) -> Decision:
        """That of the worst product."""
        of_followers_alone = Decision.undecided if self.error or self.deferred else Decision.publish
        return max((verdict.decision for verdict in self.verdicts), default=of_followers_alone)

    @property
    def failures(self) -> list[str]:
        return [f"These failed in dbt, outside the verdicts: {', '.join(self.failed)}."] if self.failed else []

    @property
    def troubles(self) -> list[str]:
        """A sentence for each thing that went wrong outside the products."""
        return self.failures + self.followers.troubles

    @property
    def exit_code(self) -> int:
        return INCOMPLETE if self.publish and self.troubles else int(self.decision)

    @property
    def publish(self) -> bool:
        return self.decision is Decision.publish
