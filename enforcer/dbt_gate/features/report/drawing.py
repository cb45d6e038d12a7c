"""Geometry for the templates. Places are percentages, so that a chart fits any width and its text keeps its size."""

import math
from calendar import Calendar
from dataclasses import dataclass
from datetime import date
from itertools import groupby, pairwise

from dbt_gate.facts import Json
from dbt_gate.facts.window import DAY

#: A value beyond this many times the usual range is drawn at the edge, so that one bad day does not flatten all the others.
REACH = 2.5
DATES_SHOWN = 4
LABEL_WIDTH = 16
AGE_EDGES = (0, 1, 3, 7, 14)


@dataclass(frozen=True)
class Plot:
    first: date
    days: int
    ticks: list[float]

    @property
    def width(self) -> float:
        """Of one day."""
        return 100 / self.days

    def x(self, day: date, part: float = 0.5) -> float:
        return round(((day - self.first).days + part) * self.width, 2)

    def middle(self, point: Json) -> float:
        return round((self.x(max(point["first_day"], self.first)) + self.x(point["day"])) / 2, 2)

    def bar(self, point: Json) -> tuple[float, float]:
        """The left edge and the width of a bar over all of a point's days."""
        left = self.x(max(point["first_day"], self.first), 0.15)
        return left, round(self.x(point["day"], 0.85) - left, 2)

    def y(self, value: float) -> float:
        bottom, top = self.ticks[0], self.ticks[-1]
        return round(100 * (top - min(max(value, bottom), top)) / (top - bottom), 2)

    def cut_off(self, points: list[Json]) -> list[Json]:
        """The points beyond the edge, the farthest first, as many as have room for their numbers."""
        labelled: list[Json] = []
        for point in sorted(points, key=lambda point: -abs(point["value"])):
            crowded = any(abs(self.middle(point) - self.middle(other)) < LABEL_WIDTH for other in labelled)
            if not crowded and not self.ticks[0] <= point["value"] <= self.ticks[-1]:
                labelled.append(point)
        return labelled

    @property
    def dates(self) -> list[date]:
        step = math.ceil(self.days / DATES_SHOWN)
        return [self.first + n * DAY for n in range(step // 2, self.days - step // 3, step)]

    def steps(self, points: list[Json], side: str) -> str:
        """The path of a limit, which stays level until a run has another."""
        levels = [(self.x(max(point["first_day"], self.first), 0), self.y(point[side])) for point in points if point[side] is not None]
        changes = [next(same) for _, same in groupby(levels, key=lambda level: level[1])]
        return "".join(f"H{x}V{y}" if n else f"M{x} {y}" for n, (x, y) in enumerate(changes)) + "H100" * bool(changes)

    def band(self, points: list[Json]) -> str:
        """The path of a box for each day that had a band."""
        banded = (point for point in points if point["low"] is not None and point["high"] is not None)
        boxes = ((self.x(each["day"], 0), self.x(each["day"], 1), self.y(each["low"]), self.y(each["high"])) for each in banded)
        return "".join(f"M{left} {low}H{right}V{high}H{left}z" for left, right, low, high in boxes)


def plot(series: Json, calendar: list[Json]) -> Plot:
    points = series["points"]
    values = [point["value"] for point in points]
    usual = [point["value"] for point in points if point["outcome"] == "pass"]
    limits = [point[side] for point in points for side in ("low", "high") if point[side] is not None]
    # A cap is always in view. A band that adapts can be far wider than the days are, and may run off the top.
    usual += [min(limit, 1.5 * max(values) or limit) for limit in limits] if series["kind"] == "volume" else limits
    reach = REACH * max(map(abs, usual), default=0) or math.inf
    shown = [0, *usual, *(min(max(value, -reach), reach) for value in values)]
    if not any(shown):
        shown = [0, 1] if points[0]["low"] is None else [-1, 1]
    first = min(calendar[0]["day"], points[0]["day"])
    return Plot(first, (calendar[-1]["day"] - first).days + 1, ticks_over(min(shown), max(shown)))


def ticks_over(low: float, high: float) -> list[float]:
    """Round numbers, from at most `low` to at least `high`."""
    rough = (high - low) / 4
    unit = 10 ** math.floor(math.log10(rough))
    step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= rough)
    return [round(n * step, 12) for n in range(math.floor(low / step), math.ceil(high / step) + 1)]


def months(calendar: list[Json]) -> list[tuple[date, list[list[Json | None]]]]:
    """Each month as weeks from Monday. A day outside the report has no state, and a day of another month is None."""
    known = {cell["day"]: cell for cell in calendar}
    grids = []
    for first, _ in groupby(known, key=lambda day: day.replace(day=1)):
        weeks = Calendar().monthdatescalendar(first.year, first.month)
        weeks = [week for week in weeks if any(day in known and day.month == first.month for day in week)]
        grids.append((first, [[known.get(day, {"day": day}) if day.month == first.month else None for day in week] for week in weeks]))
    return grids


def age_bands(queue: Json) -> list[Json]:
    """Open rows in a few bands of age. The last band is past the queue's limit."""
    limit = queue["limit_days"]
    edges = [*(edge for edge in AGE_EDGES if edge < limit), limit]
    bands = [("Under 1 day" if low == 0 else f"{low} to {high - 1} days", low, high) for low, high in pairwise(edges)]
    counted = [
        {"label": label, "overdue": low == limit, "rows": sum(age["rows"] for age in queue["ages"] if low <= age["days"] < high)}
        for label, low, high in [*bands, (f"{limit} days or more", limit, math.inf)]
    ]
    return [band for band in counted if band["rows"]]
