"""Which failures `--allow` lets through, and when a run's clock counts as moved."""

from night import NOW, asked, at, cases, dbt_test, gate_test, known, model, night, result, row, stamp, without

from dbt_gate.decide.allowances import moved_clock
from dbt_gate.facts.stamp import Judgement


def failing(check, subject="orders"):
    def step(night):
        gate_test(check, subject)(night)
        result(check, status="fail")(night)
        row(check, finding=Judgement("fail", 1, "Too few."))(night)

    return step


def allow(*names):
    return asked(allow=frozenset(names), reason="a holiday")


RULES = ("fresh_commit", "volume", "distribution", "complete", "reconciles")
NEVER = ("quarantine_cap", "row_rules", "grain", "prohibited_fields", "pinned_reference", "change_log", "refund_lines")
ALLOWED = [failing("volume"), allow("volume")]
SKIPPED_BELOW = [model("totals", "gated", "orders"), result("totals", status="skipped")]


@cases(
    {
        **{rule: ([failing(rule), allow(rule)], "publish") for rule in RULES},
        **{rule: ([failing(rule), allow(rule)], "hold") for rule in NEVER},
        "not asked for": ([failing("volume")], "hold"),
        "another rule is asked for": ([failing("volume"), allow("complete", "shrink")], "hold"),
        "another rule fails too": ([*ALLOWED, failing("complete")], "hold"),
        "dbt only warned, and nobody allows it": ([failing("volume"), result("volume", status="warn")], "hold"),
        "a project's own test": ([dbt_test("key", "orders"), result("key", status="fail"), allow("key")], "publish"),
        "its own test that ended in an error": ([dbt_test("key", "orders"), result("key", status="error"), allow("key")], "hold"),
        "a promoted test": ([gate_test("key", "orders", promoted=True), result("key", status="fail"), allow("key")], "hold"),
        "it ended in an error": ([*ALLOWED, result("volume", status="error")], "hold"),
        "it was skipped": ([*ALLOWED, result("volume", status="skipped")], "hold"),
        "it never ran": ([*ALLOWED, without("results", "volume")], "undecided"),
        "it judged another build": ([*ALLOWED, row("volume", build_id="other")], "undecided"),
        "dbt skipped a model below it": ([*ALLOWED, *SKIPPED_BELOW], "hold"),
        "on a source": ([failing("fresh_commit", "raw"), allow("fresh_commit")], "publish"),
    }
)
def test_what_an_allowance_lets_through(steps, expected):
    assert night(*steps).verdict.decision.name == expected


def test_an_allowed_failure_is_a_warning_that_says_so():
    (failure,), (passed,) = (night(*steps).verdict.findings for steps in (ALLOWED, [gate_test("volume", "orders"), allow("volume")]))
    assert (failure.outcome, failure.allowed, failure.failures) == ("warn", True, 1)
    assert failure.summary == "It failed, and is allowed for this build. Too few."
    assert (passed.outcome, passed.allowed) == ("pass", False)


def test_the_rebuild_that_a_skipped_model_needs_repeats_the_allowance():
    assert " --product sales --allow volume --reason TEXT" in night(*ALLOWED, *SKIPPED_BELOW).verdict.next_step


MOVED = {"now": at(-600), "clock_moved": True}


@cases(
    {
        "the real clock": ([], None),
        "in the invocation": ([known(clock_moved=True)], NOW),
        "in the build alone": ([stamp("orders", **MOVED)], at(-600)),
        "in another product's build": ([model("other", "gated", product="other"), stamp("other", **MOVED)], None),
    }
)
def test_a_moved_clock(steps, expected):
    tonight = night(*steps)
    assert moved_clock(tonight.product(), tonight.evidence) == expected
