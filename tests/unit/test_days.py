"""What readers have, against what they expect. March 2026 begins on a Sunday."""

from datetime import date, datetime, timezone

import pytest

from dbt_gate.facts.schedule import Schedule
from dbt_gate.facts.window import Clock, Window
from dbt_gate.ledger.days import Days
from dbt_gate.ledger.readers import Readers, TableNow
from dbt_gate.ledger.status import StatusRow

DAILY, WEEKDAYS = Schedule(), Schedule(frozenset(range(5)))
MONTHLY, NEVER = Schedule(frozenset(), frozenset([1])), Schedule(frozenset())


def march(day):
    return date(2026, 3, day)


def morning(day):
    return datetime(2026, 3, day, 6, tzinfo=timezone.utc)


def clock(today):
    return Clock(morning(today), Window(march(today - 1), march(today)))


def row(words):
    """A decision, after `kept` where readers have an earlier version."""
    has = words.startswith("kept") or words in ("publish", "adopt")
    return StatusRow(morning(1) if has else None, words.split()[-1], "")


def by_window(today, rows, mode="window", schedule=DAILY, once=()):
    readers = Readers((TableNow("t", mode, morning(1), True),), {march(day): row(words) for day, words in rows.items()})
    return Days(readers, clock(today), True, schedule, set(map(march, once)))


def whole(today, words, published=None, schedule=DAILY, **table):
    readers = Readers((TableNow("t", "replace", **table),), {None: row(words)} if words else {})
    return Days(readers, clock(today), False, schedule, last_published=published and morning(published))


@pytest.mark.parametrize(
    ("days", "current", "state", "lacking"),
    [
        (by_window(4, {2: "publish", 3: "publish"}), 3, "published", {}),
        (by_window(4, {2: "hold", 3: "publish"}), 3, "published", {2: "hold"}),
        (by_window(4, {2: "hold", 3: "publish"}, mode="replace"), 3, "published", {}),
        (by_window(4, {2: "publish", 3: "kept hold"}), 3, "outdated", {}),
        (by_window(5, {2: "rollback", 3: "undecided"}), 4, "missing", {2: "rollback", 3: "undecided", 4: "missing"}),
        (by_window(5, {4: "publish"}, once=(2, 3, 4)), 4, "published", {2: "lost", 3: "lost"}),
        (by_window(8, {2: "adopt", 5: "adopt", 7: "publish"}), 7, "published", {6: "missing"}),
        (by_window(4, {3: "publish", 4: "hold"}), 4, "hold", {4: "hold"}),
        # Friday's rows are due on Monday, and the weekend's never.
        (by_window(8, {5: "publish"}, schedule=WEEKDAYS), 5, "published", {}),
        (by_window(9, {5: "publish"}, schedule=WEEKDAYS), 6, "missing", {6: "missing"}),
        (by_window(10, {6: "publish", 9: "publish"}, schedule=WEEKDAYS), 9, "published", {}),
        (by_window(20, {2: "publish"}, schedule=NEVER), 2, "published", {}),
    ],
)
def test_with_a_window(days, current, state, lacking):
    assert (days.current, days.state) == (march(current), state)
    assert days.lacking == {march(day): each for day, each in lacking.items()}


@pytest.mark.parametrize(
    ("days", "state", "words"),
    [
        (whole(4, None), "missing", "nothing yet"),
        (whole(4, None, schedule=NEVER), "off", "nothing yet"),
        (whole(4, "hold", has_history=True), "hold", "what dbt built"),
        (whole(4, "publish", 4), "published", "the version of"),
        (whole(4, "publish", 3), "missing", "the version of"),
        (whole(4, "kept hold", 3), "hold", "the version of"),
        (whole(4, None, 4, since=morning(4)), "published", "the version of 2026-03-04"),
        (whole(4, "publish", 4, dropped=True), "lost", "t has been dropped"),
        (whole(8, "publish", 6, WEEKDAYS), "published", "the version of"),
        (whole(9, "publish", 6, WEEKDAYS), "missing", "the version of"),
        (whole(31, "publish", 2, MONTHLY), "published", "the version of"),
    ],
)
def test_without_one(days, state, words):
    assert (days.state, days.lacking) == (state, {})
    assert words in days.readers_have


def test_days_are_counted_as_far_back_as_the_first():
    days = by_window(4, {3: "publish"})
    days.readers.rows[date(2024, 3, 3)] = row("hold")
    assert len(days.lacking) == 730
