"""Each day of the report, with its state and the decision that explains it."""

from datetime import date

from dbt_gate.facts import Json
from dbt_gate.features.audit.history import History, PastDecision


def calendar_of(history: History) -> list[Json]:
    """From the first day that anything is known of."""
    known = [day for day in history.days.readers.rows if day]
    known += [each.days[0] for each in (history.first, *history.decisions) if each and _is_about_days(history, each)]
    began = min(known, default=date.max)
    explained_by = {day: each.entry.run_id for each in history.decisions if _is_about_days(history, each) for day in each.days}
    return [{"day": day, "state": state_on(history, day), "run_id": explained_by.get(day)} for day in history.span.days if day >= began]


def _is_about_days(history: History, decision: PastDecision) -> bool:
    if decision.repeat or decision.entry.decision == "purge":
        return False
    # A rollback has the window of the publish that it takes back. Without one, it has only the day on which it was made.
    return decision.entry.window is not None if history.days.windowed else decision.entry.decision != "rollback"


def state_on(history: History, day: date) -> str:
    """As `Days` has it, and `mended` for one that was published on a later try."""
    days, verdicts = history.days, history.by_day[day]
    state = days.state_of(day) if days.accumulates else _state_that_night(history, day)
    return "mended" if state == "published" and any(not verdict.stands for verdict in verdicts) else state


def _state_that_night(history: History, day: date) -> str:
    """Where each publish replaces the last, readers have no earlier day, so the calendar shows what happened on it."""
    days, verdicts = history.days, history.by_day[day]
    if day == days.current and days.state in ("lost", "published"):
        return days.state
    if not verdicts:
        if any(each.entry.decision == "adopt" and each.today == day for each in history.decisions):
            return "published"
        return "missing" if days.due and day <= days.due and days.schedule.includes(day) else "off"
    last = verdicts[-1]
    if last.stands:
        return "published"
    if any(verdict.stands for verdict in verdicts):
        return "outdated"
    return "rollback" if last.rolled_back else last.entry.decision
