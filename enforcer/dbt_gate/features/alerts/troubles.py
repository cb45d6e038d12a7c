"""What is wrong after a verdict, and whether that is news to someone. Pure."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from dbt_gate.facts.verdict import Finding, Verdict

# The kinds of trouble, beside a verdict's own "hold" and "undecided".
ROLLBACK, FAILED, WARNING = "rollback", "failed", "warning"
# The kinds of alert that say that troubles are over.
RECOVERY, WARNING_ENDED = "recovery", "warning_ended"


@dataclass(frozen=True)
class Topic:
    """Troubles that begin and end apart from the others. A pager keeps one incident for each topic of each product."""

    name: str
    kinds: tuple[str, ...]
    #: The kind of alert that ends it.
    ending: str = RECOVERY

    def among(self, keys: frozenset[str]) -> set[str]:
        return {key for key in keys if key.partition(":")[0] in self.kinds}


#: Readers lack a version.
GATE = Topic("gate", ("hold", "undecided", ROLLBACK))
#: Models that no verdict rests on failed, or are stale.
BUILD = Topic("build", (FAILED,))
WARNINGS = Topic("warnings", (WARNING,), WARNING_ENDED)


@dataclass(frozen=True)
class Trouble:
    kind: str
    #: What makes it the same trouble on another night.
    about: str
    text: str
    owner: str | None = None
    runbook: str | None = None
    next_step: str | None = None

    @property
    def key(self) -> str:
        return f"{self.kind}: {self.about}"


def problem(kind: str, text: str) -> Trouble:
    """Days, times and counts move from one run to the next while the cause stays."""
    return Trouble(kind, re.sub(r"\b\d[\d,.:-]*", "#", text), text)


def troubles_of(verdict: Verdict, columns: Mapping[str, str]) -> list[Trouble]:
    """`columns` has the column that a test is about, by the test's id."""

    def of(kind: str, finding: Finding) -> Trouble:
        place = ".".join(filter(None, (finding.model, columns.get(finding.test))))
        text = f"{place}, {finding.check}: {finding.summary}"
        return Trouble(kind, finding.slot or finding.test, text, finding.owner, finding.runbook, finding.next_step)

    kind = verdict.decision.name
    findings = [finding for finding in verdict.findings if finding.summary not in verdict.problems]
    blocking = [of(kind, finding) for finding in findings if finding.outcome in ("fail", "error")]
    blocking += [problem(kind, text) for text in verdict.problems]
    if not verdict.publish and not blocking:
        blocking = [problem(kind, "A required test was skipped.")]
    return blocking + [of(WARNING, finding) for finding in findings if finding.outcome == "warn"]


def news(topic: Topic, told: frozenset[str], troubles: Sequence[Trouble]) -> tuple[str | None, frozenset[str]]:
    """The kind of alert on a topic that is due to someone who was last told these keys, if one is, and what they know after it."""
    before = topic.among(told)
    current = [trouble for trouble in troubles if trouble.kind in topic.kinds]
    known = (told - before) | {trouble.key for trouble in current}
    if before and not current:
        return topic.ending, known
    return next((trouble.kind for trouble in current if trouble.key not in before), None), known
