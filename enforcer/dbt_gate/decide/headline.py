"""Say what readers have after a verdict."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, datetime

from dbt_gate.facts.evidence import Evidence
from dbt_gate.facts.verdict import Policy, Verdict


@dataclass(frozen=True)
class Served:
    """What `gate_status` says of a product before a verdict."""

    #: When each of the verdict's days was published, for those that are.
    days: Mapping[date | None, datetime]
    newest_day: date | None
    #: Whether its tables hold rows, as they do before the first publish of a project that was gated in place.
    has_history: bool = False


def headline(verdict: Verdict, served: Served | None, dry_run: bool, notes: list[str]) -> str:
    """`served` is None for a product with no table to publish."""
    if served is None:
        return "Its tests pass. It has no table to publish." if verdict.publish else "It does not pass the gate."
    subject = str(verdict.window) if verdict.window else "This build"
    if verdict.publish:
        return " ".join([f"{subject} {'would be' if dry_run else 'is'} published.", *notes])
    if not served.days and not served.newest_day and served.has_history:
        return f"{subject} is not published. Readers still have what they had."
    if not served.days:
        return f"{subject} is not published. Readers {f'still have {served.newest_day}' if served.newest_day else 'have nothing yet'}."
    version = f"A new version of {verdict.window}" if verdict.window else "A new version"
    return f"{version} is not published. Readers still have the one of {max(served.days.values()):%Y-%m-%d %H:%M} UTC."


def notes_on(evidence: Evidence, policy: Policy, unchanged: bool) -> list[str]:
    """What the ledger should say of a publish, beyond that it happened."""
    notes = {
        "It is unchanged.": unchanged,
        "Backfill: the age of commits is waived.": any(stamp.backfill for stamp in evidence.stamps.values()),
        f"Allowed: {', '.join(sorted(policy.allow))}{f' ({policy.reason})' if policy.reason else ''}.": policy.allow,
    }
    return [note for note, applies in notes.items() if applies]
