"""How well a product has served its readers: days on time, time to recover, and the quarantine's trend."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from datetime import date, datetime, timedelta
from statistics import median

from dbt_gate.facts import Json
from dbt_gate.facts.window import DAY, Window
from dbt_gate.features.audit.history import History, PastDecision
from dbt_gate.ledger.status import days_of

TREND_DAYS = 7
#: A rate that moves by less than this share of itself is steady.
STEADY = 0.25


def service(history: History) -> Json:
    return {"on_time": on_time(history), "recovery": recovery(history), "quarantine": quarantine_trend(history)}


def on_time(history: History) -> Json:
    """Days that fell due before the gate first ran are not counted, nor is one that still has time."""
    days, punctual = history.days, []
    # Always up to the current day: a product that stopped long ago has a span of good days, and is not on time.
    for day in (days.current - n * DAY for n in range(len(history.span.days))):
        deadline = days.falls_due(day)
        if deadline is None or history.first is None or deadline < history.first.today:
            continue
        kept = any(_is_by(history, verdict.now, deadline) for verdict in _publishes_for(history, day))
        if kept or not _is_by(history, days.clock.now, deadline):
            punctual.append(kept)
    return {"days": len(punctual), "on_time": sum(punctual), "share": sum(punctual) / len(punctual) if punctual else None}


def _is_by(history: History, at: datetime, deadline: date) -> bool:
    return history.days.local(at - history.grace) < deadline


def _publishes_for(history: History, day: date) -> list[PastDecision]:
    """Those that gave readers a day which they have not lost. Without a window, any since the last due day will do."""
    days = history.days
    if days.accumulates and not days.has(day):
        return []
    first = day if days.windowed else (days.schedule.before(day) or day) + DAY
    last = day if days.windowed else day + math.ceil(history.grace / DAY) * DAY
    return [verdict for each in Window(first, last + DAY).days for verdict in history.by_day[each] if verdict.stands]


def recovery(history: History) -> Json:
    """From a day's first hold to the publish that ended it. Where days do not add up, any later publish ends a hold."""
    waiting: dict[date | None, PastDecision] = {}
    waits: dict[int, timedelta] = {}
    for verdict in history.recent():
        for day in days_of(verdict.entry.window if history.days.accumulates else None):
            if verdict.entry.decision == "hold":
                waiting.setdefault(day, verdict)
            elif verdict.stands and (held := waiting.pop(day, None)):
                # Two verdicts on one dbt run share its clock, and a replayed night has its own.
                waits[held.entry.run_id] = max(verdict.now - held.now, verdict.entry.decided_at - held.entry.decided_at)
    unmended = {verdict.entry.run_id for verdict in waiting.values()}
    hours = [wait / timedelta(hours=1) for run_id, wait in waits.items() if run_id not in unmended]
    return {
        "mended": len(hours),
        "open": len(unmended),
        "median_hours": median(hours) if hours else None,
        "longest_hours": max(hours, default=None),
    }


def batches(verdicts: Iterable[PastDecision]) -> list[PastDecision]:
    """Each batch once: a window by its last verdict and, without windows, every publish and each day's last hold."""
    last: dict[object, PastDecision] = {}
    for verdict in verdicts:
        if verdict.entry.counts:
            last[verdict.entry.window or (verdict.entry.run_id if verdict.stands else verdict.day)] = verdict
    return list(last.values())


def quarantine_trend(history: History) -> list[Json]:
    """Per model that set rows aside: its rate in the last week against its rate before."""
    sums: defaultdict[str, Counter[tuple[bool, str]]] = defaultdict(Counter)
    for verdict in batches(history.recent()):
        lately = verdict.day >= history.span.end - TREND_DAYS * DAY
        for model, counts in verdict.entry.counts.items():
            sums[model].update({(lately, name): counts[name] for name in ("input", "quarantined")})

    trends = []
    for model, rows in sorted(sums.items()):
        rate, before = (rows[when, "quarantined"] / rows[when, "input"] if rows[when, "input"] else None for when in (True, False))
        if rate or before:
            trends.append({"model": model, "rate": rate, "before": before, "trend": direction(rate, before)})
    return trends


def direction(rate: float | None, before: float | None) -> str | None:
    if rate is None or before is None:
        return None
    return "steady" if abs(rate - before) <= STEADY * before else "rising" if rate > before else "falling"
