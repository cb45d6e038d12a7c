"""The verdict as a whole: its decision, its name, and what it says that readers have."""

from dataclasses import replace

import pytest
from night import MONDAY, TUESDAY, asked, at, cases, config, dbt_test, model, night, result, stamp, without

from dbt_gate.decide.headline import Served, headline, notes_on
from dbt_gate.facts.stamp import Mark

HELD = result("orders", status="error")
IN_DOUBT = [model("totals", "table"), without("results", "totals")]
WINDOWED = stamp("orders", marks=(Mark(window=TUESDAY),))
WORK_TABLE = config("orders", publish=None)


@cases(
    {
        "nothing against it": ([], "publish"),
        "a failure": ([HELD], "hold"),
        "missing evidence": (IN_DOUBT, "undecided"),
        "a failure comes before missing evidence": ([HELD, *IN_DOUBT], "hold"),
    }
)
def test_the_decision(steps, expected):
    assert night(*steps).verdict.decision.name == expected


def test_a_verdict_says_whose_it_is_and_how_to_go_on():
    verdict = night(WINDOWED, HELD).verdict
    assert (verdict.product, verdict.owner, verdict.runbook) == ("sales", "owner", "runbook.md")
    assert verdict.next_step == "dbt-gate build --select +orders --day 2026-03-03 --target prod"


@cases(
    {
        "another build": ([], [stamp("orders", build_id="other")]),
        "another build, with nothing to publish": ([WORK_TABLE], [stamp("orders", build_id="other")]),
        "a model run again, with nothing to publish": ([WORK_TABLE], [result("orders", invocation_id="other")]),
        "a test run again, with nothing to publish": ([WORK_TABLE, dbt_test("key", "orders")], [result("key", invocation_id="other")]),
    }
)
def test_what_makes_another_publish(steps, expected):
    assert night(*steps).verdict.publish_id != night(*steps, *expected).verdict.publish_id


def test_a_build_keeps_the_id_that_ledgers_have_stored():
    retested = night(dbt_test("key", "orders"), result("key", invocation_id="other"))
    assert retested.verdict.publish_id == "3e7953dff341867f3010dbfcc89ba29a"


NOTHING, UP_TO_MONDAY = Served({}, None), Served({}, MONDAY.start)
EARLIER_VERSION = Served({MONDAY.start: at(-120), TUESDAY.start: at(-90)}, TUESDAY.start)
STILL = "is not published. Readers still have the one of 2026-03-04 04:30 UTC."


@pytest.mark.parametrize(
    ("steps", "served", "dry_run", "expected"),
    [
        ([], None, False, "Its tests pass. It has no table to publish."),
        ([HELD], None, False, "It does not pass the gate."),
        ([], NOTHING, False, "This build is published."),
        ([WINDOWED], NOTHING, True, "2026-03-03 would be published."),
        ([HELD], NOTHING, False, "This build is not published. Readers have nothing yet."),
        ([HELD, WINDOWED], UP_TO_MONDAY, False, "2026-03-03 is not published. Readers still have 2026-03-02."),
        ([HELD], Served({}, None, has_history=True), False, "This build is not published. Readers still have what they had."),
        ([HELD], Served({}, MONDAY.start, has_history=True), False, "This build is not published. Readers still have 2026-03-02."),
        ([HELD], EARLIER_VERSION, False, f"A new version {STILL}"),
        ([HELD, WINDOWED], EARLIER_VERSION, False, f"A new version of 2026-03-03 {STILL}"),
    ],
)
def test_the_headline(steps, served, dry_run, expected):
    built = night(*([] if served else [model("orders", "gated", "raw")]), *steps)
    assert headline(built.verdict, built.product(), served, dry_run, ["A note."]) == expected + (" A note." if served else "")


@pytest.mark.parametrize(
    ("steps", "unchanged", "expected"),
    [
        ([], False, []),
        ([], True, ["It is unchanged."]),
        ([stamp("orders", backfill=True)], False, ["Backfill: the age of commits is waived."]),
        ([asked(allow=frozenset({"shrink", "rewind"}))], False, ["Allowed: rewind, shrink."]),
    ],
)
def test_the_notes_on_a_publish(steps, unchanged, expected):
    built = night(*steps)
    assert notes_on(built.evidence, built.policy, unchanged) == expected


def test_a_failed_rebuild_of_a_published_build_is_no_mere_repeat():
    def said(*steps):
        built = night(*steps)
        return headline(replace(built.verdict, repeated=True), built.product(), EARLIER_VERSION, False, [])

    assert (said(*IN_DOUBT), said(HELD)) == ("There is nothing new to publish.", f"A new version {STILL}")
