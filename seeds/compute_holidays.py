"""Write gate_holidays.csv from the rules that fix each holiday: `python seeds/compute_holidays.py`."""

import csv
from collections.abc import Iterator
from datetime import date, timedelta
from pathlib import Path

from dateutil.easter import easter
from dateutil.relativedelta import MO, TH, relativedelta, weekday

YEARS = range(2024, 2041)
SATURDAY, SUNDAY = 5, 6
Holidays = Iterator[tuple[date, str]]


def nth(year: int, month: int, day: weekday) -> date:
    """MO(3) is the month's third Monday, and MO(-1) its last."""
    return date(year, month, 1) + relativedelta(day=1 if day.n > 0 else 31, weekday=day)


def around_easter(year: int, offsets: dict[str, int]) -> Holidays:
    return ((easter(year) + timedelta(days), name) for name, days in offsets.items())


def united_states(year: int) -> Holidays:
    fixed = {
        "New Year's Day": (1, 1),
        "Juneteenth": (6, 19),
        "Independence Day": (7, 4),
        "Veterans Day": (11, 11),
        "Christmas Day": (12, 25),
    }
    for name, month_and_day in fixed.items():
        day = date(year, *month_and_day)
        yield day, name
        if shift := {SATURDAY: -1, SUNDAY: 1}.get(day.weekday()):
            yield day + timedelta(shift), f"{name} (observed)"
    yield nth(year, 1, MO(3)), "Martin Luther King Jr. Day"
    yield nth(year, 2, MO(3)), "Washington's Birthday"
    yield nth(year, 5, MO(-1)), "Memorial Day"
    yield nth(year, 9, MO(1)), "Labor Day"
    yield nth(year, 10, MO(2)), "Columbus Day"
    yield nth(year, 11, TH(4)), "Thanksgiving Day"


def england_and_wales(year: int) -> Holidays:
    fixed = {date(year, 1, 1): "New Year's Day", date(year, 12, 25): "Christmas Day", date(year, 12, 26): "Boxing Day"}
    taken = set(fixed)
    for day, name in fixed.items():
        yield day, name
        if day.weekday() >= SATURDAY:
            while day in taken or day.weekday() >= SATURDAY:
                day += timedelta(1)
            taken.add(day)
            yield day, f"{name} (substitute)"
    yield from around_easter(year, {"Good Friday": -2, "Easter Monday": 1})
    yield nth(year, 5, MO(1)), "Early May bank holiday"
    yield nth(year, 5, MO(-1)), "Spring bank holiday"
    yield nth(year, 8, MO(-1)), "Summer bank holiday"


def germany(year: int) -> Holidays:
    fixed = {
        "New Year's Day": (1, 1),
        "Labour Day": (5, 1),
        "Unity Day": (10, 3),
        "Christmas Day": (12, 25),
        "Second Christmas Day": (12, 26),
    }
    yield from ((date(year, *month_and_day), name) for name, month_and_day in fixed.items())
    yield from around_easter(year, {"Good Friday": -2, "Easter Monday": 1, "Ascension Day": 39, "Whit Monday": 50})


def main() -> None:
    countries = {"US": united_states, "GB": england_and_wales, "DE": germany}
    rows = sorted((day, country, name) for country, holidays in countries.items() for year in YEARS for day, name in holidays(year))
    with Path(__file__).with_name("gate_holidays.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, lineterminator="\n").writerows([("day", "country", "name"), *rows])


if __name__ == "__main__":
    main()
