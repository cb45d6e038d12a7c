"""How well a product has served its readers: each day's state, days on time, time to recover, and the quarantine's trend."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from datetime import date, timedelta
from statistics import median

from dbt_gate.facts import Json
from dbt_gate.facts.window import DAY
from dbt_gate.features.audit.history import History, Run
from dbt_gate.ledger.status import days_of

#: The states in which readers have the day. The others are `hold`, `undecided`, `rollback` and `missing`.
PUBLISHED = ("published", "mended", "outdated")
TREND_DAYS = 7
#: A rate that moves by less than this share of itself is steady.
STEADY = 0.25


def runs_by_day(history: History) -> defaultdict[date, list[Run]]:
    by_day = defaultdict(list)
    for run in history.verdicts:
        for day in run.days:
            by_day[day].append(run)
    return by_day


def state_of(runs: Sequence[Run], served: bool) -> str:
    """`mended` was published after a hold. `outdated` is published, and a newer version of it is not."""
    if not runs:
        return "published" if served else "missing"
    if runs[-1].stands:
        return "mended" if any(not run.stands for run in runs) else "published"
    if served or any(run.stands for run in runs):
        return "outdated"
    return "rollback" if runs[-1].rolled_back else runs[-1].entry.decision


def service(history: History) -> Json:
    return {"on_time": on_time(history), "recovery": recovery(history.recent()), "quarantine": quarantine_trend(history)}


def on_time(history: History) -> Json:
    """A day is on time if it was published by the end of the day on which it fell due. Days before the gate ran are not counted."""
    grace, by_day = history.today - history.due, runs_by_day(history)
    punctual = []
    # Always up to the day that is due: a product that stopped long ago has a span of good days, and is not on time.
    for day in (history.due - n * DAY for n in range(len(history.span.days))):
        kept = any(run.stands and run.today <= day + grace for run in by_day[day])
        if history.first and day + grace >= history.first.today and (kept or day < history.due):
            punctual.append(kept)
    return {"days": len(punctual), "on_time": sum(punctual), "share": sum(punctual) / len(punctual) if punctual else None}


def recovery(runs: Iterable[Run]) -> Json:
    """From a day's first hold to the publish that ended it. Without a window, any later publish ends a hold."""
    waiting: dict[date | None, Run] = {}
    waits: dict[int, timedelta] = {}
    for run in runs:
        for day in days_of(run.entry.window):
            if run.entry.decision == "hold":
                waiting.setdefault(day, run)
            elif run.stands and (held := waiting.pop(day, None)):
                # Two verdicts on one dbt run share its clock, and a replayed night has its own.
                waits[held.entry.run_id] = max(run.now - held.now, run.entry.decided_at - held.entry.decided_at)
    unmended = {run.entry.run_id for run in waiting.values()}
    hours = [wait / timedelta(hours=1) for run_id, wait in waits.items() if run_id not in unmended]
    return {
        "mended": len(hours),
        "open": len(unmended),
        "median_hours": median(hours) if hours else None,
        "longest_hours": max(hours, default=None),
    }


def batches(runs: Iterable[Run]) -> list[Run]:
    """Each batch once: a window by its last run and, without windows, every publish and each day's last hold."""
    return list({run.entry.window or (run.day, run.stands and run.entry.run_id): run for run in runs if run.entry.counts}.values())


def quarantine_trend(history: History) -> list[Json]:
    """Per model that set rows aside: its rate in the last week against its rate before."""
    sums: defaultdict[str, Counter[tuple[bool, str]]] = defaultdict(Counter)
    for run in batches(history.recent()):
        lately = run.day >= history.span.end - TREND_DAYS * DAY
        for model, counts in run.entry.counts.items():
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
