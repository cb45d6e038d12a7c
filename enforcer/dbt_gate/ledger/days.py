"""What readers have, set against what they expect by now. `status`, the audit, the report and the alerts all ask this."""

from collections.abc import Set
from dataclasses import dataclass, field
from datetime import date, datetime
from functools import cached_property
from zoneinfo import ZoneInfo

from dbt_gate.facts.product import Product
from dbt_gate.facts.schedule import Schedule
from dbt_gate.facts.window import DAY, Clock, Window
from dbt_gate.ledger import runs
from dbt_gate.ledger.evidence import read_stamps
from dbt_gate.ledger.readers import Readers, read_readers
from dbt_gate.ledger.status import StatusRow
from dbt_gate.ledger.store import Store

#: The states in which readers have a day. `outdated` is published, and a newer version of it is not.
#: The others are `hold`, `undecided`, `rollback`, `lost` (published once, and gone), `missing` (due, with no run) and `off` (not due).
PUBLISHED = ("published", "outdated")
_NOT_PUBLISHING = ("hold", "undecided", "rollback")


@dataclass(frozen=True)
class Days:
    readers: Readers
    clock: Clock
    windowed: bool
    schedule: Schedule = field(default_factory=Schedule)
    #: The days of every publish that was not rolled back.
    once_published: Set[date] = frozenset()
    #: When the newest of those, or an adoption, took place by its own clock.
    last_published: datetime | None = None

    def local(self, at: datetime) -> date:
        return at.astimezone(ZoneInfo(self.clock.window.zone)).date()

    @property
    def today(self) -> date:
        return self.local(self.clock.now)

    @property
    def accumulates(self) -> bool:
        """Whether each day adds to the tables. Otherwise a publish makes up for every night before it."""
        return self.windowed and any(table.mode != "replace" for table in self.readers.tables)

    def falls_due(self, day: date) -> date | None:
        """The day on which readers expect it. A window's day has to end first, and waits for the next day of the schedule."""
        if not self.schedule.includes(day):
            return None
        return self.schedule.after(day) if self.windowed else day

    @cached_property
    def due(self) -> date | None:
        """The newest day that readers expect by now."""
        if not self.windowed:
            return self.schedule.before(self.today + DAY)
        newest_run = self.schedule.before(self.clock.window.end + DAY)
        return newest_run and self.schedule.before(newest_run)

    @cached_property
    def current(self) -> date:
        """The day that "is it published?" is about: the one that is due, or a later one that has been decided."""
        decided = list(self.readers.rows) if self.windowed else [self._version_day]
        days = [day for day in (self.due, *decided) if day and day <= self.today]
        return max(days, default=self.today)

    @property
    def state(self) -> str:
        """The state of the current day. Without a window, it is that of the product's newest version."""
        if self.windowed:
            return self.state_of(self.current)
        row = self.readers.rows.get(None)
        if row and row.last_decision in _NOT_PUBLISHING:
            return row.last_decision
        if any(table.dropped for table in self.readers.tables):
            return "lost"
        return "published" if self.has(self.current) else "missing" if self.due else "off"

    def has(self, day: date) -> bool:
        """A product without a window has a day once it was published on or after it."""
        if self.windowed:
            return self.state_of(day) in PUBLISHED
        return self._version_day is not None and self._version_day >= day

    def state_of(self, day: date) -> str:
        """For a product with a window."""
        row = self.readers.rows.get(day)
        if row and row.published_at:
            return "outdated" if row.last_decision in _NOT_PUBLISHING else "published"
        if row and row.last_decision in _NOT_PUBLISHING:
            return row.last_decision
        if row or day in self.once_published:
            return "lost"
        is_expected = self.due is not None and day <= self.due and self.schedule.includes(day)
        return "missing" if is_expected and day > self._adopted_until else "off"

    @cached_property
    def lacking(self) -> dict[date, str]:
        """Each day that readers should have and do not, with its state, oldest first. It goes back to the product's first."""
        known = {day for day in self.readers.rows if day} | set(self.once_published)
        if not self.windowed or not known:
            return {}
        days = Window(min(known), max(*known, self.current) + DAY).days if self.accumulates else [self.current]
        states = {day: self.state_of(day) for day in days}
        return {day: state for day, state in states.items() if state not in (*PUBLISHED, "off")}

    @property
    def version_at(self) -> datetime | None:
        """For a product without a window: when the version that readers have was published or adopted, by the real clock."""
        if any(table.dropped for table in self.readers.tables):
            return None
        row: StatusRow | None = self.readers.rows.get(None)
        changed = [table.since for table in self.readers.tables if table.since]
        return (row and row.published_at) or max(changed, default=None)

    @property
    def readers_have(self) -> str:
        """In a sentence."""
        if dropped := [table.label for table in self.readers.tables if table.dropped]:
            return f"{', '.join(dropped)} {'has' if len(dropped) == 1 else 'have'} been dropped."
        if self.windowed and self.readers.newest_day:
            return f"Readers have {self.readers.newest_day}."
        if self.version_at:
            return f"Readers have the version of {self.version_at:%Y-%m-%d %H:%M} UTC."
        return "Readers have what dbt built before the gate." if self.readers.has_history else "Readers have nothing yet."

    @property
    def _version_day(self) -> date | None:
        return self.local(self.last_published or self.version_at) if self.version_at else None

    @cached_property
    def _adopted_until(self) -> date:
        """An adopted table says nothing of the days on which it has no rows."""
        return max((day for day, row in self.readers.rows.items() if day and row.last_decision == "adopt"), default=date.min)


def read_days(store: Store, product: Product, clock: Clock) -> Days:
    windowed = has_window(store, product)
    once_published = {day for window in runs.standing_windows(store, product.name) for day in window.days} if windowed else set()
    newest = filter(None, [runs.newest_standing(store, product.name), runs.newest(store, product.name, "adopt")])
    last = max(newest, key=lambda entry: entry.run_id, default=None)
    return Days(read_readers(store, product), clock, windowed, _schedule_of(store, product), once_published, last.now if last else None)


def has_window(store: Store, product: Product) -> bool:
    """For whatever has no verdict to ask. A build, and so the ledger, also knows of an `in_window` that is inside a macro."""
    return (
        product.declares_window
        or any(stamp.reads_window for stamp in read_stamps(store.engine, product.gated).values())
        or any(entry.window for entry in runs.entries(store, product.name, "decision in ('publish', 'hold')", limit=1))
    )


def _schedule_of(store: Store, product: Product) -> Schedule:
    due = store.engine.dialect.call("due_of", sorted(product.scope.own))
    return Schedule(frozenset(due["weekdays"]), frozenset(due["month_days"]))
