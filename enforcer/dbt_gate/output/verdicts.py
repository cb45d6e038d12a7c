"""Verdicts, for the person on call: what readers have, what happened, whose it is and what to do."""

from collections.abc import Sequence

from dbt_gate.facts.impact import Impact
from dbt_gate.facts.verdict import Finding, Followers, Outcome, Verdict
from dbt_gate.output.console import badge, say
from dbt_gate.output.figures import counted

GRAVEST_FIRST = ("error", "fail", "quarantine", "warn")


def show_outcome(outcome: Outcome) -> None:
    for verdict in outcome.verdicts:
        show_verdict(verdict)
    for failure in outcome.failures:
        say(failure)
    show_followers(outcome.followers)
    if outcome.deferred:
        say(f"Not decided until their followers are built: {', '.join(outcome.deferred)}.")
    if outcome.target:
        say(f"Target: {outcome.target}.")
    if outcome.dry_run:
        say("This was a dry run: nothing was published or recorded.")


def show_followers(followers: Followers) -> None:
    if followers.built:
        say(f"Followers built: {', '.join(followers.built)}.")
    for trouble in followers.troubles:
        say(trouble)


def show_verdict(verdict: Verdict) -> None:
    say(f"{verdict.product}: ", badge(verdict.decision.name), f". {verdict.headline}")
    for model, counts in verdict.counts.items():
        say(f"{model}: " + ", ".join(f"{count:,} {name}" for name, count in counts.items()), indent=2)
    troubles = show_findings([finding for finding in verdict.findings if finding.summary not in verdict.problems])
    for problem in verdict.problems:
        say(problem, indent=2)
    for impact in verdict.shown_impacts:
        show_impact(impact)

    if troubles or not verdict.publish:
        owners = dict.fromkeys(filter(None, [finding.owner for finding in troubles])) or [verdict.owner or "nobody (set gate_owner)"]
        runbooks = dict.fromkeys(filter(None, [*(finding.runbook for finding in troubles), verdict.runbook]))
        say(f"Owner: {', '.join(owners)}.", f"  Runbook: {', '.join(runbooks)}" if runbooks else "", indent=2)
    for step in dict.fromkeys(finding.next_step for finding in troubles if finding.next_step):
        say(step, indent=2)
    if verdict.next_step:
        say(f"Then rebuild: {verdict.next_step}", indent=2)


def show_findings(findings: Sequence[Finding]) -> list[Finding]:
    """Show those that need someone, and give them."""
    troubles = [finding for outcome in GRAVEST_FIRST for finding in findings if finding.outcome == outcome]
    for finding in troubles:
        say(badge(finding.outcome), f" {finding.model}, {finding.check}: {finding.summary}", indent=2)
    if skipped := sum(finding.outcome == "skipped" for finding in findings):
        say(f"{skipped} of {len(findings)} tests were skipped or do not count.", indent=2)
    return troubles


def show_impact(impact: Impact) -> None:
    new = f"; new columns: {', '.join(impact.new_columns)}" if impact.new_columns else ""
    preview = impact.preview
    part = f", among {preview.part}" if preview and preview.part else ""
    say(f"{impact.table}: {impact.added:,} added, {impact.changed:,} changed, {impact.removed:,} removed{part}{new}", indent=2)
    if preview is None:
        return
    for column, rows in preview.changed_columns.items():
        say(f"{column} changes in {counted(rows, 'row')}", indent=4)
    for column, (before, after) in preview.totals.items():
        say(f"sum of {column}: {before or 'none'} before, {after or 'none'} after", indent=4)
    if preview.exposures:
        say(f"read by: {', '.join(preview.exposures)}", indent=4)
