"""The days on which readers expect a product: its `gate_due`."""

from dataclasses import dataclass
from datetime import date

from dbt_gate.facts.window import DAY

#: The longest gap between two days of a schedule, which is from one 31st to the next.
_LONGEST_GAP = 62


@dataclass(frozen=True)
class Schedule:
    #: From Monday's 0.
    weekdays: frozenset[int] = frozenset(range(7))
    month_days: frozenset[int] = frozenset()

    def includes(self, day: date) -> bool:
        return day.weekday() in self.weekdays or day.day in self.month_days

    def before(self, day: date) -> date | None:
        return next(filter(self.includes, (day - n * DAY for n in range(1, _LONGEST_GAP + 1))), None)

    def after(self, day: date) -> date | None:
        return next(filter(self.includes, (day + n * DAY for n in range(1, _LONGEST_GAP + 1))), None)
