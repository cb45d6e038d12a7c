"""What is wrong after a verdict, and whether that is news to someone. Pure."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from dbt_gate.facts.verdict import Finding, Verdict

WARNING = "warning"


@dataclass(frozen=True)
class Trouble:
    #: "hold", "undecided" or "warning".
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


def troubles_of(verdict: Verdict) -> list[Trouble]:
    def of(kind: str, finding: Finding) -> Trouble:
        text = f"{finding.model}, {finding.check}: {finding.summary}"
        return Trouble(kind, finding.slot or finding.test, text, finding.owner, finding.runbook, finding.next_step)

    kind = verdict.decision.name
    findings = [finding for finding in verdict.findings if finding.summary not in verdict.problems]
    blocking = [of(kind, finding) for finding in findings if finding.outcome in ("fail", "error")]
    blocking += [problem(kind, text) for text in verdict.problems]
    if not verdict.publish and not blocking:
        blocking = [problem(kind, "A required test was skipped.")]
    return blocking + [of(WARNING, finding) for finding in findings if finding.outcome == "warn"]


def news(told: frozenset[str], troubles: Sequence[Trouble]) -> tuple[str | None, frozenset[str]]:
    """The kind of alert that is due to someone who was last told these keys, if one is, and what they know after it."""
    warned = {key for key in told if key.startswith(WARNING)}
    keys = frozenset(trouble.key for trouble in troubles)
    fresh = [trouble.kind for trouble in troubles if trouble.key not in told]
    if any(trouble.kind != WARNING for trouble in troubles):
        # A held night may have skipped the test that warns, which does not end its warning.
        return next(iter(fresh), None), keys | warned
    return "recovery" if told - warned else next(iter(fresh), None), keys
