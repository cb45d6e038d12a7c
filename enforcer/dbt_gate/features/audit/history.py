"""A product's recent past, read from the ledger."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import cached_property
from zoneinfo import ZoneInfo

from dbt_gate.facts import Json
from dbt_gate.facts.product import Product
from dbt_gate.facts.window import DAY, Window
from dbt_gate.ledger.days import Days, read_days
from dbt_gate.ledger.runs import Entry, entries, rolled_back_among
from dbt_gate.session import Session

DAYS = 90
VERDICTS = ("publish", "hold", "undecided")
_FINDING = ("test", "slot", "check", "model", "outcome", "failures", "observed", "pin", "owner", "message", "measures")


@dataclass(frozen=True)
class PastDecision:
    """A row of the ledger's `runs`, with its findings."""

    entry: Entry
    zone: ZoneInfo
    findings: tuple[Json, ...] = ()
    rolled_back: bool = False
    #: A second look at builds that were already published, which says nothing new.
    repeat: bool = False

    @property
    def now(self) -> datetime:
        return self.entry.now

    @property
    def today(self) -> date:
        return self.now.astimezone(self.zone).date()

    @cached_property
    def days(self) -> list[date]:
        """The days of its window or, without one, the day on which it ran."""
        return self.entry.window.days if self.entry.window else [self.today]

    @property
    def day(self) -> date:
        return self.days[-1]

    @property
    def stands(self) -> bool:
        return self.entry.decision == "publish" and not self.rolled_back


@dataclass(frozen=True)
class History:
    #: What readers have now.
    days: Days
    #: The days to report on.
    span: Window
    #: Oldest first. They cover the span, and as many days of the ledger's own time.
    decisions: tuple[PastDecision, ...]
    #: The product's first verdict.
    first: PastDecision | None
    #: How long after the start of the day on which it falls due a publish is still on time.
    grace: timedelta = DAY

    @cached_property
    def verdicts(self) -> list[PastDecision]:
        return [each for each in self.decisions if each.entry.decision in VERDICTS and not each.repeat]

    @cached_property
    def by_day(self) -> defaultdict[date, list[PastDecision]]:
        by_day = defaultdict(list)
        for verdict in self.verdicts:
            for day in verdict.days:
                by_day[day].append(verdict)
        return by_day

    def recent(self, days: int | None = None) -> list[PastDecision]:
        """The verdicts about the span, or about its last days."""
        start = self.span.end - days * DAY if days else self.span.start
        return [each for each in self.verdicts if each.day >= start and each.days[0] < self.span.end]


def read_history(session: Session, product: Product, length: int = DAYS) -> History:
    store, literal = session.store, session.engine.literal
    days = read_days(store, product, session.project.clock)
    grace = timedelta(hours=float(session.project.dialect.call("on_time_hours")))

    judged = f"decision in ({session.engine.literals(VERDICTS)})"
    oldest = store.select("runs", "min(run_id)", f"where product = {literal(product.name)} and {judged}")
    if not oldest or oldest[0][0] is None:
        span = _span_of(days.current, days.readers.newest_day or days.current, length)
        return History(days, span, read_decisions(session, product, "1 = 1"), None, grace)

    zone = ZoneInfo(days.clock.window.zone)
    first = PastDecision(entries(store, product.name, f"run_id = {oldest[0][0]}")[0], zone)
    last = PastDecision(entries(store, product.name, judged, limit=1)[0], zone)
    span = _span_of(days.current, max([last.day, *filter(None, days.readers.rows)]), length)
    lately = f"(decided_at >= {literal(last.entry.decided_at - (length + 1) * DAY)} or window_end > {literal(span.start)})"
    return History(days, span, read_decisions(session, product, lately), first, grace)


def _span_of(current: date, newest: date, length: int) -> Window:
    """Up to the current day. A ledger that stopped longer ago than that shows its own last days, and not an empty page."""
    last = max(current, newest) if (current - newest).days < length else newest
    return Window(last + DAY - length * DAY, last + DAY)


def read_decisions(session: Session, product: Product, where: str, limit: int | None = None) -> tuple[PastDecision, ...]:
    """Oldest first. With a `limit`, they are the newest."""
    found = entries(session.store, product.name, where, limit)[::-1]
    if not found:
        return ()
    among = f"product = {session.engine.literal(product.name)} and run_id between {found[0].run_id} and {found[-1].run_id}"
    findings = _findings_by_run(session, among)
    rolled_back = rolled_back_among(session.store, among)
    published_by = {entry.publish_id: entry.run_id for entry in found if entry.decision == "publish"}
    zone = ZoneInfo(session.project.clock.window.zone)
    return tuple(
        PastDecision(
            entry,
            zone,
            tuple(findings[entry.run_id]),
            rolled_back=entry.run_id in rolled_back,
            repeat=entry.decision == "undecided" and published_by.get(entry.publish_id, entry.run_id) < entry.run_id,
        )
        for entry in found
    )


def _findings_by_run(session: Session, where: str) -> defaultdict[int, list[Json]]:
    findings = defaultdict(list)
    columns = ", ".join("check_name" if name == "check" else name for name in _FINDING)
    for run_id, *values in session.store.select("findings", f"run_id, {columns}", f"where {where}"):
        finding = dict(zip(_FINDING, values, strict=True))
        observed = None if finding["observed"] is None else float(finding["observed"])
        findings[int(run_id)].append(finding | {"failures": int(finding["failures"]), "observed": observed})
    return findings


def slots_that_failed(session: Session) -> set[str]:
    """The tests that have found something, on any night of the whole ledger."""
    return {slot for (slot,) in session.store.select("findings", "distinct slot", "where outcome in ('fail', 'quarantine', 'warn')")}
