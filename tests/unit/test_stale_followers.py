"""Which followers are owed a build, and which of them can have it now?"""

from dataclasses import replace

import pytest
from night import TONIGHT, at, dbt_test, during, model, night

from dbt_gate.facts.evidence import Result
from dbt_gate.followers.stale import Debt, Sighting, TableState, debt_after, failures_in, owed_among, ready_and_waiting

REPORT = night(model("report", "table", "orders", follower=True)).models["report"].node
INCREMENTAL = replace(REPORT, materialized="incremental")
NO_FOLLOWER = replace(REPORT, follower=False)


def ran(start, status="success", name="report"):
    return Result(name, TONIGHT, status, **during(start, start + 1))


def owed(since, built=None, full_refresh=False, failed=False):
    return Debt(at(since), built and at(built), full_refresh, failed)


def paid(built):
    return Debt(built_at=at(built))


PUBLISHED = TableState(changed_at=at(-30))
PENDING = TableState(pending_since=at(-60))
#: The follower, its debt, what was seen of it and the tables that it reads; and its debt then.
DEBTS = {
    "nothing seen": ((REPORT, Debt(), Sighting(), [PUBLISHED]), Debt()),
    "nothing seen of a debt": ((REPORT, owed(-50, -99), Sighting(), [PUBLISHED]), owed(-50, -99)),
    "left out": ((REPORT, Debt(), Sighting(left_out_at=at(-60)), [PUBLISHED]), owed(-60)),
    "left out of a full refresh": ((REPORT, Debt(), Sighting(left_out_at=at(-60), full_refresh=True), []), owed(-60, None, True)),
    "a debt keeps its full refresh": ((REPORT, owed(-60, None, True), Sighting(), []), owed(-60, None, True)),
    "a newer debt keeps that": ((REPORT, owed(-99, None, True), Sighting(left_out_at=at(-60)), []), owed(-60, None, True)),
    "selected with a pending build": ((REPORT, Debt(), Sighting(), [replace(PENDING, selected_followers=("report",))]), owed(-60)),
    "not selected with it": ((REPORT, Debt(), Sighting(), [PENDING]), Debt()),
    "ran while a build was pending": ((REPORT, Debt(), Sighting(ran(-50)), [PENDING]), owed(-50, -50)),
    "ran before the publish": ((REPORT, Debt(), Sighting(ran(-50)), [PUBLISHED]), owed(-50, -50)),
    "failed before the publish": ((REPORT, Debt(), Sighting(ran(-50, "error")), [PUBLISHED]), owed(-50, failed=True)),
    "ran at the publish": ((REPORT, owed(-60), Sighting(ran(-30)), [PUBLISHED]), paid(-30)),
    "failed at the publish": ((REPORT, Debt(), Sighting(ran(-30, "error")), [PUBLISHED]), Debt()),
    "ran, below a table that never changed": ((REPORT, Debt(), Sighting(ran(-50)), [TableState()]), paid(-50)),
    "failed when it was owed": ((REPORT, owed(-60), Sighting(ran(-20, "error")), [PUBLISHED]), owed(-60, failed=True)),
    "built by a run that was killed": ((REPORT, owed(-60), Sighting(built_at=at(-20)), [PUBLISHED]), paid(-20)),
    "built before it was asked for": ((REPORT, paid(-20), Sighting(left_out_at=at(-10)), [PUBLISHED]), owed(-10, -20)),
    "built while another table is pending": ((REPORT, owed(-60), Sighting(built_at=at(-20)), [PUBLISHED, PENDING]), owed(-60, -20)),
    "an incremental one is never built twice": ((INCREMENTAL, Debt(), Sighting(ran(-50)), [PUBLISHED]), paid(-50)),
    "unless it failed": ((INCREMENTAL, Debt(), Sighting(ran(-50, "error")), [PUBLISHED]), owed(-50, failed=True)),
    "a dropped view waits for no batch": ((NO_FOLLOWER, owed(-60), Sighting(ran(-20)), [PENDING]), paid(-20)),
    "and its own run asks for nothing": ((NO_FOLLOWER, Debt(), Sighting(ran(-50)), [PUBLISHED]), paid(-50)),
}


@pytest.mark.parametrize(("known", "expected"), DEBTS.values(), ids=DEBTS)
def test_a_follower_s_debt(known, expected):
    node, debt, seen, tables = known
    assert debt_after(node, debt, seen, tables) == expected
    assert debt_after(node, expected, seen, tables) == expected
    assert owed_among({"report": expected}) == ({"report"} if expected.owed_since else set())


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
