"""Tests that were softened, and for how long; limits that were raised, and when; publishes that were allowed."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from decimal import Decimal
from itertools import takewhile, zip_longest

from dbt_gate.facts import Json
from dbt_gate.facts.product import Rule
from dbt_gate.features.audit.history import History, PastDecision
from dbt_gate.features.audit.inventory import Declared

OLD_DAYS = 30


def mutes(tests: Sequence[Declared], histories: Mapping[str, History], now: datetime) -> list[Json]:
    """Oldest first. One is overdue once its review date has passed or, without a date, once it is old."""
    found = []
    for each in tests:
        for kind, setting in each.mutes.items():
            ages = [age for name in each.products if (age := age_of(each, kind, histories[name].verdicts, now))]
            days, at_least = max(ages, default=(None, False))
            review_by, old = each.test.review_by, (days or 0) > OLD_DAYS
            mute = {"kind": kind, "setting": setting, "review_by": review_by, "age_days": days, "at_least": at_least, "old": old}
            found.append(each.named | mute | {"overdue": review_by < str(now.date()) if review_by else old})
    return sorted(found, key=lambda mute: (not mute["old"], not mute["overdue"], -(mute["age_days"] or 0)))


def age_of(each: Declared, kind: str, verdicts: Sequence[PastDecision], now: datetime) -> tuple[int, bool] | None:
    """Days since the first of the unbroken runs that had this mute, and whether it may be older than the runs at hand."""
    streak = list(takewhile(lambda verdict: had_mute(verdict, each, kind), reversed(verdicts)))
    return ((now - streak[-1].entry.decided_at).days, len(streak) == len(verdicts)) if streak else None


def had_mute(verdict: PastDecision, each: Declared, kind: str) -> bool:
    test, definitions = each.test, verdict.entry.details.get("definitions", {})
    if kind == "disabled" and test.node.ours:
        # In force it has a slot. Disabled, it is reported under its id.
        return any(finding["slot"] == test.id for finding in verdict.findings)
    if kind == "disabled":
        return test.id not in definitions and not any(finding["test"] == test.id for finding in verdict.findings)
    if test.rule is None:
        return bool(definitions.get(test.id) == test.node.definition)
    # A `where` is part of the slot.
    return each.slot in verdict.entry.rules and (kind == "where" or verdict.entry.rules[each.slot]["outcome"] == "warn")


def loosened(tests: Sequence[Declared], histories: Mapping[str, History]) -> list[Json]:
    """Raises that still stand, those right after a hold first. Products that share a test each saw the raise, and it is listed once."""
    found: dict[tuple[object, ...], Json] = {}
    for each in tests:
        for name in each.products:
            for change in raises(each.test.rule, histories[name].verdicts) if each.test.rule and each.test.rule.limits else ():
                key = (each.slot, change["argument"], change["before"], change["after"])
                if key not in found or change["after_hold"]:
                    found[key] = each.named | change
    return sorted(found.values(), key=lambda change: not change["after_hold"])


def raises(rule: Rule, verdicts: Sequence[PastDecision]) -> Iterator[Json]:
    """The project as it is now is the last step, so that a pull request shows its own raise."""
    applied = [verdict for verdict in verdicts if rule.slot in verdict.entry.rules]
    for earlier, later in zip_longest(applied, applied[1:]):
        old, new = earlier.entry.rules[rule.slot]["args"], later.entry.rules[rule.slot]["args"] if later else rule.args
        # A band that adapts cannot be compared with one that is written. Writing one just after the test fired is a raise.
        adapted = all(old.get(name) is None for name in rule.limits)
        overruled = adapted and any(each["slot"] == rule.slot and each["outcome"] in ("warn", "fail") for each in earlier.findings)
        for name in rule.limits:
            before, after, current = (slack(name, args.get(name)) for args in (old, new, rule.args))
            if before < min(after, current) or (overruled and after <= current < before):
                yield {
                    "argument": name,
                    "before": old.get(name),
                    "after": new.get(name),
                    "first_run_at": later and later.entry.decided_at,
                    "first_run_by": later and later.entry.actor,
                    "after_hold": earlier.entry.decision == "hold",
                }


def slack(name: str, limit: str | None) -> Decimal:
    """How loose a limit is. A minimum loosens as it falls, and no limit is the loosest."""
    if limit is None:
        return Decimal("Infinity")
    return -Decimal(limit) if name.startswith("min_") else Decimal(limit)


def overrides(histories: Mapping[str, History]) -> list[Json]:
    """Publishes with --allow or a moved clock, newest first."""
    noted = [each for history in histories.values() for each in history.verdicts if each.entry.decision == "publish" and each.entry.notes]
    told = ("run_id", "product", "decided_at", "allowed", "reason", "actor", "notes")
    return [
        {name: getattr(each.entry, name) for name in told} | {"window": each.entry.window and str(each.entry.window)}
        for each in sorted(noted, key=lambda each: -each.entry.run_id)
    ]
