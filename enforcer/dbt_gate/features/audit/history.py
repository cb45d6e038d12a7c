"""A product's recent past, read from the ledger."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date, datetime
from functools import cached_property
from zoneinfo import ZoneInfo

from dbt_gate.commands.status import day_rows
from dbt_gate.facts import Json
from dbt_gate.facts.product import Product
from dbt_gate.facts.window import DAY, Window, moment
from dbt_gate.ledger.runs import Entry, entries
from dbt_gate.session import Session

DAYS = 90
VERDICTS = ("publish", "hold", "undecided")
FINDING = ("test", "slot", "check", "model", "outcome", "failures", "observed", "pin", "owner", "message", "measures")


@dataclass(frozen=True)
class Run:
    """A ledger entry with its findings."""

    entry: Entry
    zone: ZoneInfo
    findings: tuple[Json, ...] = ()
    rolled_back: bool = False
    #: A second look at builds that were already published, which says nothing new.
    repeat: bool = False

    @property
    def now(self) -> datetime:
        """By the run's own clock, which `gate_now` sets."""
        return moment(self.entry.details.get("now") or self.entry.decided_at)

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
    today: date
    #: The day that readers expect by now.
    due: date
    #: The days to report on.
    span: Window
    #: Oldest first. They cover the span, and as many days of the ledger's own time.
    runs: tuple[Run, ...]
    first: Run | None
    #: The days that `gate_status` calls published. An adopted day is there and in no run.
    served: frozenset[date]

    @cached_property
    def verdicts(self) -> list[Run]:
        return [run for run in self.runs if run.entry.decision in VERDICTS and not run.repeat]

    def recent(self, days: int | None = None) -> list[Run]:
        """The verdicts about the span, or about its last days."""
        start = self.span.end - days * DAY if days else self.span.start
        return [run for run in self.verdicts if run.day >= start and run.days[0] < self.span.end]


def read_history(session: Session, product: Product, days: int = DAYS) -> History:
    store, literal = session.store, session.engine.literal
    now, window = session.project.clock.now, session.project.clock.window
    zone = ZoneInfo(window.zone)
    today = now.astimezone(zone).date()
    served = frozenset(day for day, row in day_rows(session, product).items() if day and row["published_at"])

    judged = f"decision in ({session.engine.literals(VERDICTS)})"
    ((oldest, last_end),) = store.select(
        "runs", "min(run_id), max(window_end)", f"where product = {literal(product.name)} and {judged}"
    ) or [(None, None)]
    if oldest is None:
        due = window.end - DAY if uses_window(product) else today
        return History(today, due, span_of(due, max(served, default=due), days), (), None, served)

    first, last = (Run(entries(store, product.name, where, limit=1)[0], zone) for where in (f"run_id = {oldest}", judged))
    due = window.end - DAY if last.entry.window else today
    span = span_of(due, last_end - DAY if last.entry.window else last.day, days)
    lately = f"(decided_at >= {literal(last.entry.decided_at - (days + 1) * DAY)} or window_end > {literal(span.start)})"
    return History(today, due, span, read_runs(session, product, lately, zone), first, served)


def uses_window(product: Product) -> bool:
    calls = any(model.node.calls_in_window for model in product.models.values())
    return calls or any(publish.mode == "window" for _, publish in product.published)


def span_of(due: date, newest: date, days: int) -> Window:
    """Up to the day that is due. A ledger that stopped longer ago than that shows its own last days, and not an empty page."""
    end = (max(due, newest) if (due - newest).days < days else newest) + DAY
    return Window(end - days * DAY, end)


def read_runs(session: Session, product: Product, where: str, zone: ZoneInfo) -> tuple[Run, ...]:
    found = entries(session.store, product.name, where)[::-1]
    findings = defaultdict(list)
    columns = ", ".join("check_name" if name == "check" else name for name in FINDING)
    among = f"where product = {session.engine.literal(product.name)} and run_id >= {found[0].run_id}"
    for run_id, *values in session.store.select("findings", f"run_id, {columns}", among):
        finding = dict(zip(FINDING, values, strict=True))
        observed = finding["observed"]
        findings[run_id].append(finding | {"failures": int(finding["failures"]), "observed": None if observed is None else float(observed)})

    taken_back = {entry.publish_id for entry in found if entry.decision == "rollback"}
    published_by = {entry.publish_id: entry.run_id for entry in found if entry.decision == "publish"}
    return tuple(
        Run(
            entry,
            zone,
            tuple(findings[entry.run_id]),
            rolled_back=entry.decision == "publish" and entry.publish_id in taken_back,
            repeat=entry.decision == "undecided" and published_by.get(entry.publish_id, entry.run_id) < entry.run_id,
        )
        for entry in found
    )


def slots_that_failed(session: Session) -> set[str]:
    """The tests that have found something, on any night of the whole ledger."""
    return {slot for (slot,) in session.store.select("findings", "distinct slot", "where outcome in ('fail', 'quarantine', 'warn')")}
