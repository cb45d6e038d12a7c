"""Build and enforce a product day by day, in one process."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import date, timedelta

from dbt_gate.commands.build import build, day_vars
from dbt_gate.commands.judge import Job
from dbt_gate.dbt.location import Location
from dbt_gate.enforce.way_out import with_others_held
from dbt_gate.errors import GateError
from dbt_gate.facts import Json
from dbt_gate.facts.product import LONGEST_BACKFILL
from dbt_gate.facts.verdict import Decision, Policy, Verdict
from dbt_gate.facts.window import DAY, Window, real_now
from dbt_gate.ledger import runs
from dbt_gate.ledger.days import has_window
from dbt_gate.session import open_session


@dataclass(frozen=True)
class Day:
    day: date
    #: None for a day that the resumed backfill had already published.
    verdict: Verdict | None
    #: What went wrong outside the product.
    troubles: tuple[str, ...] = ()
    #: Those of the products that were rebuilt with it.
    others: tuple[Verdict, ...] = ()

    @property
    def decision(self) -> Decision:
        return max((each.decision for each in (self.verdict, *self.others) if each), default=Decision.publish)


def days_between(first: date, last: date) -> Window:
    if last < first:
        raise GateError(f"--to ({last}) is before --from ({first}). Both days are included.")
    if (last - first).days >= LONGEST_BACKFILL:
        raise GateError(f"A backfill takes at most {LONGEST_BACKFILL:,} days; got {(last - first).days + 1:,}. Check the dates.")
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
        published = {each: runs.standing_publishes(session.store, each, in_span) for each in product.graph.scopes}
        rebuilds = {day: with_others_held(session, product, Window(day, day + DAY)) for day in span.days}
        earlier = [entry.details.get("backfill") or "" for entry in runs.entries(session.store, name, in_span)] if resume else []
    label = next((each for each in earlier if each.startswith(f"{span}, ")), f"{span}, begun {real_now().isoformat()}")

    days = []
    for day, rebuilt in rebuilds.items():
        names = sorted({name, *rebuilt.graph.products_touched_by(rebuilt.needed)})
        last = {each: _publish_of(day, published[each]) for each in names}
        if len(rebuilt.rebuilt_with) == 1 and (own := last[name]) and own.details.get("backfill") == label:
            days.append(Day(day, None))
        else:
            pins: Json = {slot: pin for entry in last.values() if entry and not repin for slot, pin in entry.details["pins"].items()}
            tonight = replace(location, vars=location.vars | day_vars(day) | {"gate_backfill": True, "gate_pins": pins})
            job = Job(replace(policy, backfill=label, allowed_for=name), only=names, lock_timeout=lock_timeout)
            outcome = build(tonight, ["--select", *rebuilt.selection], job)
            verdicts = {verdict.product: verdict for verdict in outcome.verdicts}
            if name not in verdicts:
                raise GateError(f"{name} is made of followers, and was not decided for {day}. {' '.join(outcome.troubles)}")
            days.append(Day(day, verdicts.pop(name), tuple(outcome.troubles), tuple(verdicts.values())))
        on_day(days[-1])
    return days


def _publish_of(day: date, publishes: list[runs.Entry]) -> runs.Entry | None:
    return next((entry for entry in publishes if entry.window and day in entry.window.days), None)
