"""Build and enforce a product day by day, in one process."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import date, timedelta

from dbt_gate.commands.build import build, day_vars
from dbt_gate.commands.judge import Job
from dbt_gate.dbt.location import Location
from dbt_gate.errors import GateError
from dbt_gate.facts import Json
from dbt_gate.facts.verdict import Decision, Policy, Verdict
from dbt_gate.facts.window import DAY, Window, real_now
from dbt_gate.ledger import runs
from dbt_gate.ledger.days import has_window
from dbt_gate.session import open_session

LONGEST = 3660


@dataclass(frozen=True)
class Day:
    day: date
    #: None for a day that the resumed backfill had already published.
    verdict: Verdict | None
    #: What went wrong outside the product.
    troubles: tuple[str, ...] = ()

    @property
    def decision(self) -> Decision:
        return self.verdict.decision if self.verdict else Decision.publish


def days_between(first: date, last: date) -> Window:
    if last < first:
        raise GateError(f"--to ({last}) is before --from ({first}). Both days are included.")
    if (last - first).days >= LONGEST:
        raise GateError(f"A backfill takes at most {LONGEST:,} days; got {(last - first).days + 1:,}. Check the dates.")
    return Window(first, last + DAY)


def backfill(
    location: Location,
    name: str,
    span: Window,
    policy: Policy,
    *,
    repin: bool,
    resume: bool,
    lock_timeout: timedelta,
    on_day: Callable[[Day], None],
) -> list[Day]:
    with open_session(location) as session:
        product, literal = session.project.product(name), session.engine.literal
        if not has_window(session.store, product):
            raise GateError(f"{name} has no window, so every day would be the same. It needs dbt_gate.in_window or `mode: window`.")
        in_span = f"window_start < {literal(span.end)} and window_end > {literal(span.start)}"
        published = runs.standing_publishes(session.store, name, in_span)
        earlier = [entry.details.get("backfill") or "" for entry in runs.entries(session.store, name, in_span)] if resume else []
    label = next((each for each in earlier if each.startswith(f"{span}, ")), f"{span}, begun {real_now().isoformat()}")

    days = []
    for day in span.days:
        last = next((entry for entry in published if entry.window and day in entry.window.days), None)
        if last and last.details.get("backfill") == label:
            days.append(Day(day, None))
        else:
            pins: Json = last.details["pins"] if last and not repin else {}
            tonight = replace(location, vars=location.vars | day_vars(day) | {"gate_backfill": True, "gate_pins": pins})
            job = Job(replace(policy, backfill=label), only=[name], lock_timeout=lock_timeout)
            outcome = build(tonight, ["--select", *product.selection], job)
            if not outcome.verdicts:
                raise GateError(f"{name} is made of followers, and was not decided for {day}. {' '.join(outcome.troubles)}")
            days.append(Day(day, outcome.verdicts[0], tuple(outcome.troubles)))
        on_day(days[-1])
    return days
