"""What a product's tests have measured, day by day, with the limits that were in force."""

import json
from collections import defaultdict
from collections.abc import Iterator
from datetime import date

from dbt_gate.facts import Json
from dbt_gate.facts.product import Product, Rule
from dbt_gate.features.audit.history import History, Run

KINDS = ("quarantine", "volume", "reconciliation")


def series_of(product: Product, history: History) -> list[Json]:
    found = []
    for test in product.tests:
        if test.rule and (kind := kind_of(test.rule)) and (points := points_of(kind, test.rule.slot, history)):
            scope = {"by": test.rule.args.get("by") or [], "when": test.rule.args.get("when"), "where": test.rule.where}
            found.append({"kind": kind, "model": test.model, "points": points} | scope)
    return sorted(found, key=lambda series: (KINDS.index(series["kind"]), series["model"]))


def kind_of(rule: Rule) -> str | None:
    if "max_rate" in rule.limits and rule.asserts is None:
        return "quarantine"
    if "tolerance" in rule.limits and rule.asserts == "reconciliation":
        return "reconciliation"
    return "volume" if rule.asserts == "volume" else None


def points_of(kind: str, slot: str, history: History) -> list[Json]:
    """Each day's last passing point and its last failing one, so that a rerun hides no hold."""
    kept: defaultdict[date, dict[bool, Json]] = defaultdict(dict)
    for run in history.recent():
        for finding in run.findings:
            for point in measured(kind, run, finding) if finding["slot"] == slot else ():
                kept[point["day"]][point["outcome"] == "pass"] = point
    return [point for day in history.span.days for point in kept[day].values()]


def measured(kind: str, run: Run, finding: Json) -> Iterator[Json]:
    def point(day: date, value: float, low: float | None, high: float | None, outcome: str = finding["outcome"]) -> Json:
        return {"day": day, "value": value, "low": low, "high": high, "outcome": outcome}

    if kind == "volume":
        for day, each in json.loads(finding["measures"] or "{}").get("days", {}).items():
            rows, low, high = each["rows"], each.get("low"), each.get("high")
            # One finding speaks for every day of its window.
            outside = low is not None and high is not None and not low <= rows <= high
            outside = outside or bool(each.get("stray_groups"))
            yield point(date.fromisoformat(day), rows, low, high, finding["outcome"] if outside else "pass")
    elif finding["observed"] is not None:
        args = run.entry.rules[finding["slot"]]["args"]
        limit = float(args["max_rate" if kind == "quarantine" else "tolerance"])
        yield point(run.day, finding["observed"], None if kind == "quarantine" else -limit, limit)
