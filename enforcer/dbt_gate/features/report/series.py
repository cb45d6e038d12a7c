"""What a product's tests have measured, day by day, with the limits that were in force."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date

from dbt_gate.facts import Json
from dbt_gate.facts.product import Product, Rule
from dbt_gate.features.audit.history import History, PastDecision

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
    for verdict in history.recent():
        for finding in verdict.findings:
            for point in measured(kind, verdict, finding) if finding["slot"] == slot else ():
                kept[point["day"]][point["outcome"] == "pass"] = point
    return [point for day in history.span.days for point in kept[day].values()]


def measured(kind: str, verdict: PastDecision, finding: Json) -> Iterator[Json]:
    """A finding speaks for its whole window, so each day is judged by its own figures where the test kept them."""
    days = json.loads(finding["measures"] or "{}").get("days", {})
    by_day = {date.fromisoformat(day): figures for day, figures in days.items() if day}
    if kind == "volume":
        for day, each in by_day.items():
            rows, low, high = each["rows"], each.get("low"), each.get("high")
            outside = low is not None and high is not None and not low <= rows <= high
            outside = outside or bool(each.get("stray_groups"))
            yield _point([day], rows, low, high, finding["outcome"] if outside else "pass")
        return
    if finding["observed"] is None:
        return

    args = verdict.entry.rules[finding["slot"]]["args"]
    if kind == "reconciliation":
        tolerance = float(args["tolerance"])
        yield _point(verdict.days, finding["observed"], -tolerance, tolerance, finding["outcome"])
    elif not by_day:
        yield _point(verdict.days, finding["observed"], None, float(args["max_rate"]), finding["outcome"])
    else:
        for day, each in by_day.items():
            outcome = finding["outcome"] if each["over_cap"] else "warn" if each["over_warning"] else "pass"
            yield _point([day], each["rate"], None, float(args["max_rate"]), outcome)


def _point(days: Sequence[date], value: float, low: float | None, high: float | None, outcome: str) -> Json:
    """One figure for all the days from `first_day` to `day`."""
    return {"first_day": days[0], "day": days[-1], "value": value, "low": low, "high": high, "outcome": outcome}
