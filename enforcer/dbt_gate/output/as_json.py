"""The JSON of `--format json`. Its keys are public."""

import json
from dataclasses import asdict
from datetime import date

from dbt_gate.facts import Json
from dbt_gate.facts.impact import Impact, Preview
from dbt_gate.facts.verdict import Finding, Outcome, Verdict


def dumped(report: Json) -> str:
    return json.dumps(plain(report), indent=2, allow_nan=False)


def plain(value: object) -> object:
    """Rows can hold anything that a database can. What JSON has no exact form for becomes text."""
    match value:
        case dict():
            return {str(key): plain(each) for key, each in value.items()}
        case list() | tuple():
            return [plain(each) for each in value]
        case None | bool() | int() | str():
            return value
        case float() if abs(value) < float("inf"):
            return value
        case date():
            return value.isoformat()
        case bytes() | memoryview():
            return value.hex()
    return str(value)


def outcome_json(outcome: Outcome) -> Json:
    report = {
        "invocation_id": outcome.invocation_id,
        "target": outcome.target,
        "dry_run": outcome.dry_run,
        "products": list(map(verdict_json, outcome.verdicts)),
        "failed": list(outcome.failed),
        "followers": asdict(outcome.followers),
        "deferred": list(outcome.deferred),
        "withheld": list(outcome.withheld),
    }
    return report | ({"error": outcome.error} if outcome.error else {})


def verdict_json(verdict: Verdict) -> Json:
    return {
        "name": verdict.product,
        "unique_ids": list(verdict.unique_ids),
        "decision": verdict.decision.name,
        "publish": verdict.publish,
        "message": verdict.message,
        "window": verdict.window and verdict.window.to_json(),
        "owner": verdict.owner,
        "runbook": verdict.runbook,
        "problems": verdict.problems,
        "next_step": verdict.next_step,
        "models": {model: dict(counts) for model, counts in verdict.counts.items()},
        "tables": {impact.table: impact_json(impact) for impact in verdict.impacts},
        "findings": list(map(finding_json, verdict.findings)),
    }


def impact_json(impact: Impact) -> Json:
    counts = {name: getattr(impact, name) for name in ("model", "added", "changed", "removed", "new_columns", "checksum")}
    preview = impact.preview or Preview(None, {}, {}, ())
    totals = {name: {"before": before, "after": after} for name, (before, after) in preview.totals.items()}
    return counts | asdict(preview) | {"totals": totals}


def finding_json(finding: Finding) -> Json:
    names = ("test", "check", "model", "outcome", "failures", "denominator", "observed", "pin", "owner", "runbook", "message")
    return {name: getattr(finding, name) for name in names}
