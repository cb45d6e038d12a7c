"""Which followers are stale, and which of them can have it now?"""

from dataclasses import replace

import pytest
from night import TONIGHT, at, dbt_test, during, model, night

from dbt_gate.facts.evidence import Result
from dbt_gate.followers.stale import FollowerState, SeenInRuns, TableState, failures_in, ready_and_waiting, stale_among, state_after

REPORT = night(model("report", "table", "orders", follower=True)).models["report"].node
INCREMENTAL = replace(REPORT, materialized="incremental")
NO_FOLLOWER = replace(REPORT, follower=False)


def ran(start, status="success", name="report"):
    return Result(name, TONIGHT, status, **during(start, start + 1))


def stale(since, built=None, full_refresh=False, failed=False):
    return FollowerState(at(since), built and at(built), full_refresh, failed)


def current(built):
    return FollowerState(built_at=at(built))


PUBLISHED = TableState(changed_at=at(-30))
PENDING = TableState(pending_since=at(-60))
#: The follower, its state, what was seen of it and the tables that it reads; and its state then.
DEBTS = {
    "nothing seen": ((REPORT, FollowerState(), SeenInRuns(), [PUBLISHED]), FollowerState()),
    "nothing seen of a stale one": ((REPORT, stale(-50, -99), SeenInRuns(), [PUBLISHED]), stale(-50, -99)),
    "left out": ((REPORT, FollowerState(), SeenInRuns(left_out_at=at(-60)), [PUBLISHED]), stale(-60)),
    "left out of a full refresh": (
        (REPORT, FollowerState(), SeenInRuns(left_out_at=at(-60), full_refresh=True), []),
        stale(-60, None, True),
    ),
    "a stale one keeps its full refresh": ((REPORT, stale(-60, None, True), SeenInRuns(), []), stale(-60, None, True)),
    "a newer request keeps that": ((REPORT, stale(-99, None, True), SeenInRuns(left_out_at=at(-60)), []), stale(-60, None, True)),
    "selected with a pending build": (
        (REPORT, FollowerState(), SeenInRuns(), [replace(PENDING, selected_followers=("report",))]),
        stale(-60),
    ),
    "not selected with it": ((REPORT, FollowerState(), SeenInRuns(), [PENDING]), FollowerState()),
    "ran while a build was pending": ((REPORT, FollowerState(), SeenInRuns(ran(-50)), [PENDING]), stale(-50, -50)),
    "ran before the publish": ((REPORT, FollowerState(), SeenInRuns(ran(-50)), [PUBLISHED]), stale(-50, -50)),
    "failed before the publish": ((REPORT, FollowerState(), SeenInRuns(ran(-50, "error")), [PUBLISHED]), stale(-50, failed=True)),
    "ran at the publish": ((REPORT, stale(-60), SeenInRuns(ran(-30)), [PUBLISHED]), current(-30)),
    "failed at the publish": ((REPORT, FollowerState(), SeenInRuns(ran(-30, "error")), [PUBLISHED]), FollowerState()),
    "ran, below a table that never changed": ((REPORT, FollowerState(), SeenInRuns(ran(-50)), [TableState()]), current(-50)),
    "failed when it was stale": ((REPORT, stale(-60), SeenInRuns(ran(-20, "error")), [PUBLISHED]), stale(-60, failed=True)),
    "built by a run that was killed": ((REPORT, stale(-60), SeenInRuns(built_at=at(-20)), [PUBLISHED]), current(-20)),
    "built before it was asked for": ((REPORT, current(-20), SeenInRuns(left_out_at=at(-10)), [PUBLISHED]), stale(-10, -20)),
    "built while another table is pending": ((REPORT, stale(-60), SeenInRuns(built_at=at(-20)), [PUBLISHED, PENDING]), stale(-60, -20)),
    "an incremental one is never built twice": ((INCREMENTAL, FollowerState(), SeenInRuns(ran(-50)), [PUBLISHED]), current(-50)),
    "unless it failed": ((INCREMENTAL, FollowerState(), SeenInRuns(ran(-50, "error")), [PUBLISHED]), stale(-50, failed=True)),
    "a dropped view waits for no batch": ((NO_FOLLOWER, stale(-60), SeenInRuns(ran(-20)), [PENDING]), current(-20)),
    "and its own run asks for nothing": ((NO_FOLLOWER, FollowerState(), SeenInRuns(ran(-50)), [PUBLISHED]), current(-50)),
}


@pytest.mark.parametrize(("known", "expected"), DEBTS.values(), ids=DEBTS)
def test_a_follower_s_state(known, expected):
    node, state, seen, tables = known
    assert state_after(node, state, seen, tables) == expected
    assert state_after(node, expected, seen, tables) == expected
    assert stale_among({"report": expected}) == ({"report"} if expected.owed_since else set())


GRAPH = (
    night(
        model("rates", "table", product=None),
        model("report", "table", "orders", "rates", product=None, follower=True),
        model("summary", "table", "report", product=None, follower=True),
        model("listing", "table", "orders", product=None, follower=True),
        dbt_test("of rates", "rates"),
        dbt_test("of report", "report"),
    )
    .product()
    .graph
)
FOLLOWERS = {"report", "summary", "listing"}


@pytest.mark.parametrize(
    ("unsettled", "failed", "waiting"),
    [
        (set(), set(), set()),
        ({"orders"}, set(), FOLLOWERS),
        ({"another"}, set(), set()),
        (set(), {"rates"}, {"report", "summary"}),
        (set(), {"of rates"}, {"report", "summary"}),
    ],
)
def test_who_must_wait(unsettled, failed, waiting):
    assert ready_and_waiting(GRAPH, FOLLOWERS, unsettled, failed) == (FOLLOWERS - waiting, waiting)


@pytest.mark.parametrize(
    ("results", "owing", "expected"),
    [
        ([ran(-50, "error"), ran(-50, "fail", "of report"), ran(-50, "skipped", "summary")], set(), {"report", "of report"}),
        ([ran(-50, "error"), ran(-50, "fail", "of report"), ran(-50, "fail", "of rates")], {"report"}, {"of rates"}),
        ([ran(-20), ran(-50, "error")], set(), set()),
        ([ran(-50), ran(-20, "error")], set(), {"report"}),
    ],
)
def test_what_failed(results, owing, expected):
    assert failures_in(GRAPH, results, owing) == expected
