"""The days that a run is about."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime, timedelta, timezone
from itertools import groupby
from typing import Annotated

from pydantic import AfterValidator

from dbt_gate.facts import Json

DAY = timedelta(days=1)


@dataclass(frozen=True, order=True)
class Window:
    """start <= t < end, in days of `zone`."""

    start: date
    end: date
    zone: str = "UTC"

    def to_json(self) -> Json:
        return {"start": self.start.isoformat(), "end": self.end.isoformat(), "zone": self.zone}

    @property
    def days(self) -> list[date]:
        return [self.start + n * DAY for n in range((self.end - self.start).days)]

    def __str__(self) -> str:
        return str(self.start) if self.end - self.start == DAY else f"{self.start} to {self.end - DAY}"


def spans(days: Iterable[date]) -> list[Window]:
    """The unbroken runs among some days."""
    together = groupby(enumerate(sorted(days)), key=lambda pair: pair[1] - pair[0] * DAY)
    return [Window(run[0][1], run[-1][1] + DAY) for run in (list(group) for _, group in together)]


def moment(value: str | datetime) -> datetime:
    """A stored time, in UTC."""
    parsed = datetime.fromisoformat(value.replace("Z", "+00:00")) if isinstance(value, str) else value
    return parsed.astimezone(timezone.utc) if parsed.tzinfo else parsed.replace(tzinfo=timezone.utc)


#: A stored time, which is put in UTC as it is read.
Moment = Annotated[datetime, AfterValidator(moment)]


@dataclass(frozen=True)
class Clock:
    """The now and the window that a run's vars give."""

    now: Moment
    window: Window
    #: Whether the vars name the window, which is otherwise yesterday.
    names_window: bool = False
    #: Whether `gate_now` has set it to another time than the real one.
    moved: bool = False


def real_now() -> datetime:
    return datetime.now(timezone.utc)
