"""What did each test find, and does that count for the builds now in the warehouse?"""

from dataclasses import replace

import pytest
from night import (
    MAX_AGE,
    TONIGHT,
    at,
    cases,
    dbt_test,
    during,
    gate_test,
    known,
    model,
    night,
    objections,
    reads,
    result,
    row,
    stamp,
    without,
)

from dbt_gate.facts.stamp import BuiltTest, Judgement
from dbt_gate.facts.verdict import Finding, doubt, hold

PLAIN, OWN, PROMOTED = dbt_test("key", "orders"), gate_test("key", "orders"), gate_test("key", "orders", promoted=True)
NO_RESULT = "has no result. If another invocation ran it, pass its run_results.json with --results"
NO_ROW = "has no evidence table, or an empty one"
BELOW_A_VIEW = [model("recent", "view", "orders", built=(-99, -98)), dbt_test("key", "recent", ran=(-70, -69))]


def on_source(*ran):
    """A required test of the source, which `orders` began to read at -61."""
    return gate_test("key", "raw", ran=ran)


@cases(
    {
        "one of dbt's": ([PLAIN], None),
        "one of ours": ([OWN], None),
        "a promoted one": ([PROMOTED], None),
        "no result": ([PLAIN, without("results", "key")], NO_RESULT),
        "in doubt": ([PLAIN, result("key", doubt="is from a trial")], "is from a trial"),
        "dbt's, changed since": ([PLAIN, result("key", definition="other")], "has changed since it ran"),
        "ours goes by its fingerprint": ([OWN, result("key", definition="other")], None),
        "ours, changed since": ([OWN, row("key", fingerprint="other")], "has changed since it ran"),
        "no row": ([OWN, without("rows", "key")], NO_ROW),
        "another invocation's row": ([OWN, row("key", invocation_id="later")], "has been run again since, by another invocation"),
        "another build's row": ([OWN, row("key", build_id="other")], "judged another build than the one in the warehouse"),
        "begun before the build ended": ([dbt_test("key", "orders", ran=(-61, -58))], "ran before orders was last built"),
        "begun as the build ended": ([dbt_test("key", "orders", ran=(-60, -58))], None),
        "before a table was built": (
            [model("totals", "table"), dbt_test("key", "totals", ran=(-70, -69))],
            "ran before totals was last built",
        ),
        "before a view's parent was built": (BELOW_A_VIEW, "ran before recent was last built"),
        "before the parent of a view's view": (
            [BELOW_A_VIEW[0], model("top", "ephemeral", "recent", "raw"), dbt_test("key", "top", ran=(-70, -69))],
            "ran before top was last built",
        ),
        "before another product's model": (
            [model("far", "table", product="other", built=(-9, -8)), dbt_test("key", "far", "orders")],
            None,
        ),
        "a table does not show its parent's later rows": (
            [model("raw", "view", built=(-9, -8)), PLAIN],
            None,
        ),
        "too old": (
            [model("totals", "view", built=(-999, -998)), dbt_test("key", "totals", ran=(-MAX_AGE - 1, -MAX_AGE))],
            "ran longer ago than --max-age",
        ),
        "another product's may be old": (
            [model("raw", "gated", product="other", built=(-999, -998)), dbt_test("key", "raw", ran=(-997, -996))],
            None,
        ),
        "a source, --max-age before the read": ([on_source(-999, -61 - MAX_AGE)], None),
        "a source, longer before": ([on_source(-999, -62 - MAX_AGE)], "has not run since raw was last read"),
        "a source, read through a table": (
            [model("staged", "table", "raw", built=(-80, -79)), reads("orders", "staged"), on_source(-999, -998)],
            "has not run since raw was last read",
        ),
        "a source, before the last publish": (
            [on_source(-99, -98), known(last_published_at=at(-80))],
            "has not run since raw was last read",
        ),
        "a source, at the last publish": ([on_source(-99, -98), known(last_published_at=at(-98))], None),
        "a source, for a build that was published": ([on_source(-99, -98), known(last_published_at=at(-61))], None),
        "a view of a gated model is no source": (
            [
                model("raw", "gated", built=(-200, -199)),
                model("between", "view", "raw", built=(-198, -197)),
                reads("orders", "between"),
                dbt_test("key", "between", ran=(-99, -98)),
                known(last_published_at=at(-80)),
            ],
            None,
        ),
    }
)
def test_why_a_result_does_not_count(steps, expected):
    verdict = night(*steps).verdict
    (finding,) = verdict.findings
    if expected is None:
        assert (finding.outcome, verdict.objections) == ("pass", ())
    else:
        assert (finding.outcome, finding.summary) == ("skipped", f"This test {expected}.")
        assert verdict.objections == (doubt(f"The test key on {finding.model} {expected}."),)


@pytest.mark.parametrize("built", [{}, {"key": BuiltTest("other")}], ids=["promoted since", "changed since"])
def test_a_promoted_test_counts_only_if_the_build_applied_it(built):
    assert doubt("The test key on orders was not a row rule when its model was built.") in objections(
        PROMOTED, stamp("orders", tests=built)
    )


@pytest.mark.parametrize(("names", "said"), [("ab", "a on orders (and 1 more)"), ("abc", "a on orders (and 2 more)")])
def test_one_cause_is_said_once(names, said):
    steps = [step for name in names for step in (gate_test(name, "orders"), without("rows", name))]
    assert objections(*steps) == [doubt(f"The test {said} {NO_ROW}.")]


def found(outcome, summary, next_step=None, failures=0, slot="key", model="orders", **more):
    return Finding("key", "key", model, outcome, failures, summary, "tester", "test.md", next_step, slot=slot, **more)


def found_by_rule(*arguments, **more):
    return found(*arguments, slot="slot of key", **more)


def judged(outcome, **more):
    return row("key", finding=Judgement(outcome, 3, "Three are bad.", **more))


SEE_SQL, SEE_ROWS = "See the test's SQL: compiled/key.sql", "See the rows: dbt-gate explain orders --target prod"
FIGURES = {"denominator": 10, "observed": 0.3, "pin": "v1", "measures": "{}"}
SET_ASIDE = gate_test("key", "orders", promoted=True, in_build=Judgement("quarantine", 3, "Three are bad."))
WAS_A_WARNING = {"on_fail": "warn", "review_by": "2026-03-01"}
LAPSED = "Three are bad. It was a warning until 2026-03-01."
BROKE = "this test ended in an error. The text is in dbt's log, logs/dbt.log."
HOLDS, PASSES = [hold(None)], []


@cases(
    {
        "dbt's pass": ([PLAIN], (found("pass", "It passed."), PASSES)),
        "dbt's failure": (
            [PLAIN, result("key", status="fail", failures=1200)],
            (found("fail", "Failing rows: 1,200.", SEE_SQL, 1200), HOLDS),
        ),
        "dbt's warning": ([PLAIN, result("key", status="warn", failures=2)], (found("warn", "Failing rows: 2.", SEE_SQL, 2), PASSES)),
        "a warning under gate_on_fail": (
            [dbt_test("key", "orders", on_fail="fail"), result("key", status="warn", failures=2)],
            (found("fail", "Failing rows: 2.", SEE_SQL, 2), HOLDS),
        ),
        "a pass under gate_on_fail": ([dbt_test("key", "orders", on_fail="fail")], (found("pass", "It passed."), PASSES)),
        "an error": ([OWN, without("rows", "key"), result("key", status="error")], (found_by_rule("error", BROKE), HOLDS)),
        "two refusals": ([PLAIN, result("key", status="error", mistakes=("A.", "B."))], (found("error", "A. B."), HOLDS)),
        "skipped by dbt": ([PLAIN, result("key", status="skipped")], (found("skipped", "dbt skipped this test."), HOLDS)),
        "disabled": (
            [dbt_test("key", "orders", enabled=False), without("results", "key")],
            (found("warn", "This test is disabled, so its rule is not applied.", "Enable it, or remove it"), PASSES),
        ),
        "mistakes": ([dbt_test("key", "orders", mistakes=("A.", "B."))], (found("error", "A. B."), [hold("A."), hold("B."), hold(None)])),
        "the row beats dbt's status": (
            [OWN, judged("fail", query="select", **FIGURES)],
            (found_by_rule("fail", "Three are bad.", SEE_ROWS, 3, **FIGURES), HOLDS),
        ),
        "no rows to show": ([OWN, judged("quarantine")], (found_by_rule("quarantine", "Three are bad.", None, 3), PASSES)),
        "a pass shows no rows": ([OWN, judged("pass", query="select")], (found_by_rule("pass", "Three are bad.", None, 3), PASSES)),
        "not judged": ([OWN, judged("skipped", query="select")], (found_by_rule("skipped", "Three are bad.", None, 3), HOLDS)),
        "promoted, with rows set aside": ([SET_ASIDE], (found_by_rule("quarantine", "Three are bad.", None, 3), PASSES)),
        "promoted, and failed by dbt too": (
            [SET_ASIDE, result("key", status="fail", failures=1)],
            (found_by_rule("fail", "Failing rows: 1.", SEE_SQL, 1), HOLDS),
        ),
        "a lapsed warning fails": (
            [gate_test("key", "orders", **WAS_A_WARNING), judged("fail")],
            (found_by_rule("fail", LAPSED, None, 3), HOLDS),
        ),
        "a lapsed warning quarantines": (
            [gate_test("key", "orders", **WAS_A_WARNING), judged("quarantine")],
            (found_by_rule("quarantine", LAPSED, None, 3), PASSES),
        ),
        "a lapsed warning passes": ([gate_test("key", "orders", **WAS_A_WARNING)], (found_by_rule("pass", "All pass."), PASSES)),
        "a warning in force has not lapsed": (
            [gate_test("key", "orders", outcome="warn", **WAS_A_WARNING), judged("fail")],
            (found_by_rule("fail", "Three are bad.", None, 3), HOLDS),
        ),
    }
)
def test_what_a_test_found(steps, expected):
    verdict = night(*steps).verdict
    assert (*verdict.findings, list(verdict.objections)) == expected


WATCHED = dbt_test("key", "raw", ran=(-70, -69))
FAILS = found("fail", "Failing rows: 0.", SEE_SQL, model="raw")
STANDS = found(
    "fail",
    "It failed at 2026-03-04 05:10 UTC, on rows that the candidate was built from.",
    "That stands until the candidate is rebuilt",
    failures=1,
    model="raw",
)
FAILED_AFTER_THE_READ = result("key", last_failure=(at(-50), "other"))


@cases(
    {
        "a pass": ([WATCHED], []),
        "no result": ([WATCHED, without("results", "key")], []),
        "a warning": ([WATCHED, result("key", status="warn")], []),
        "a failure": ([WATCHED, result("key", status="fail")], [FAILS]),
        "an error": ([WATCHED, result("key", status="error")], [found("error", BROKE, model="raw")]),
        "a failure in a trial": ([WATCHED, result("key", status="fail", doubt="is from a trial")], []),
        "an old failure": ([WATCHED, result("key", status="fail", finished_at=at(-MAX_AGE))], []),
        "failed after the read, and mended": ([WATCHED, FAILED_AFTER_THE_READ], [STANDS]),
        "failed after the read, long ago": ([WATCHED, FAILED_AFTER_THE_READ, result("key", status="fail", finished_at=at(-999))], [STANDS]),
        "failed and was mended before the read": ([WATCHED, result("key", last_failure=(at(-61), "other"))], []),
        "failed in the build's own invocation": (
            [WATCHED, result("key", last_failure=(at(-50), TONIGHT)), stamp("orders", **during(-40, -39))],
            [STANDS],
        ),
        "a required test failed after the read": ([on_source(-40, -39), FAILED_AFTER_THE_READ], [replace(STANDS, slot="slot of key")]),
        "a required test still fails": (
            [model("raw", "source"), WATCHED, FAILED_AFTER_THE_READ, result("key", status="fail")],
            [FAILS],
        ),
    }
)
def test_a_failure_above_the_product(steps, expected):
    verdict = night(*steps).verdict
    assert list(verdict.findings) == expected
    assert list(verdict.objections) == [hold(None)] * len(expected)


UNIT = dbt_test("key", "orders", unit=True)
OLD_SQL = replace(STANDS, model="orders", summary=STANDS.summary.replace("rows", "SQL"))


@cases(
    {
        "a pass": ([UNIT], []),
        "not run": ([UNIT, without("results", "key")], []),
        "a failure": ([UNIT, result("key", status="fail")], [replace(FAILS, model="orders")]),
        "mended since the build": ([UNIT, FAILED_AFTER_THE_READ], [OLD_SQL]),
        "mended before the build": ([UNIT, result("key", last_failure=(at(-99), "other"))], []),
        "of a plain parent, mended since": (
            [model("raw", "view", product=None), dbt_test("key", "raw", unit=True), FAILED_AFTER_THE_READ],
            [replace(OLD_SQL, model="raw")],
        ),
    }
)
def test_a_unit_test(steps, expected):
    verdict = night(*steps).verdict
    assert list(verdict.findings) == expected
    assert list(verdict.objections) == [hold(None)] * len(expected)


@pytest.mark.parametrize(
    "steps",
    [
        [model("raw", "gated", built=(-99, -98)), dbt_test("key", "raw")],
        [model("far", "table", product=None), model("near", "gated", "far", product="other"), dbt_test("key", "orders", "far")],
    ],
    ids=["on a gated model", "on a model outside the lineage"],
)
def test_a_retry_mends_a_failure(steps):
    assert objections(*steps, FAILED_AFTER_THE_READ) == []
