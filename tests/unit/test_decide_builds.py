"""Was every required model built, whole, lately, and under the rules now in the project?"""

from night import (
    MAX_AGE,
    cases,
    config,
    counted,
    dbt_test,
    during,
    gate_test,
    known,
    model,
    night,
    objections,
    plan,
    result,
    stamp,
    without,
)

from dbt_gate.facts.stamp import BuiltTest, Counts, Repairs
from dbt_gate.facts.verdict import doubt, hold

NO_BUILD = doubt("orders has no gated build in this warehouse.")
ANOTHER_BUILD = doubt("The orders in the warehouse is not the one that this run built. Enforce the run that built it.")
OTHER_RULES = doubt("The rules of orders have changed since it was built.")
OTHER_MODE = doubt("The SQL or config of orders has changed since it was built.")
ERROR = "{} ended in an error. The text is in dbt's log, logs/dbt.log."
TOO_OLD = "{} was built at 2026-03-03 18:00 UTC, longer ago than --max-age."
AT_THE_LIMIT = (-MAX_AGE - 1, -MAX_AGE)


@cases(
    {
        "a good build": ([], []),
        "no stamp": ([without("stamps", "orders")], [NO_BUILD]),
        "a stamp of another table": ([stamp("orders", candidate="laptop.orders")], [NO_BUILD]),
        "no candidate": ([without("candidate_rows", "orders")], [NO_BUILD]),
        "a trial": ([stamp("orders", trial=True)], [doubt("orders was built under --empty or --sample, which never publishes.")]),
        "a stamp is enough": ([without("results", "orders")], []),
        "built again since this run": ([stamp("orders", invocation_id="later", **during(-9, -8))], [ANOTHER_BUILD]),
        "built again since an earlier run": ([result("orders", invocation_id="earlier", **during(-99, -98))], []),
        "a later run's result beside its stamp": (
            [result("orders", invocation_id="later"), stamp("orders", invocation_id="later"), known(ran=frozenset({"orders"}))],
            [ANOTHER_BUILD],
        ),
        "an earlier run's result beside its stamp": (
            [result("orders", invocation_id="earlier", **during(-61, -59)), stamp("orders", invocation_id="earlier")],
            [],
        ),
        "another run's result in doubt": ([result("orders", invocation_id="earlier", doubt="is from a trial")], []),
        "a result as old as the stamp": ([result("orders", invocation_id="earlier")], []),
        "a result newer than the stamp": ([result("orders", invocation_id="later", **during(-9, -8))], [ANOTHER_BUILD]),
        "a result in doubt": ([result("orders", doubt="is from a trial")], [doubt("orders is from a trial.")]),
        "as old as --max-age": ([stamp("orders", **during(*AT_THE_LIMIT))], [doubt(TOO_OLD.format("orders"))]),
        "a little younger": ([stamp("orders", **during(-MAX_AGE, 1 - MAX_AGE))], []),
        "another product's old build": ([model("raw", "gated", product="other", built=AT_THE_LIMIT)], []),
        "a rule added since": ([gate_test("key", "orders"), stamp("orders", tests={})], [OTHER_RULES]),
        "a rule removed since": ([stamp("orders", tests={"key": BuiltTest("fingerprint")})], [OTHER_RULES]),
        "a rule changed since": ([gate_test("key", "orders"), stamp("orders", tests={"key": BuiltTest("other")})], [OTHER_RULES]),
        "built for another config": ([plan("orders", declared="append")], [OTHER_MODE]),
        "built as a work table": ([stamp("orders", publish=None)], [OTHER_MODE]),
        "counts that do not add up": ([stamp("orders", counts=Counts(11, 10, 0, 0))], [doubt("The counts of orders do not add up.")]),
        "a changed candidate": (
            [counted("orders", 1200)],
            [doubt("orders has 1,200 rows, but its build accepted 10. A hook or a person changed it.")],
        ),
        "unmatched repairs": (
            [stamp("orders", repairs=Repairs(unmatched=2))],
            [
                hold(
                    "2 repairs of orders match no row of this build, so publishing would lose their rows. "
                    "If the raw rows have been mended, withdraw the repairs: `dbt-gate quarantine repairs orders --target prod` lists them."
                )
            ],
        ),
    }
)
def test_a_gated_model(steps, expected):
    assert objections(*steps) == expected


@cases(
    {
        "built tonight": ([model("totals", "table")], []),
        "no result": (
            [model("totals", "table"), without("results", "totals")],
            [doubt("There is no result for totals. If another invocation built it, pass its run_results.json with --results.")],
        ),
        "too old": ([model("totals", "table", built=AT_THE_LIMIT)], [doubt(TOO_OLD.format("totals"))]),
        "a view needs no result": ([model("totals", "view"), without("results", "totals")], []),
        "a view does not age": ([model("totals", "view", built=AT_THE_LIMIT)], []),
        "a view in doubt": ([model("totals", "view"), result("totals", doubt="is from a trial")], [doubt("totals is from a trial.")]),
    }
)
def test_a_plain_model(steps, expected):
    assert objections(*steps) == expected


FAILED_TEST = [dbt_test("unique", "orders"), result("unique", status="fail")]
SKIPPED = result("orders", status="skipped")
BROKEN_PARENT = [model("raw", "table", product=None), result("raw", status="error")]


@cases(
    {
        "an error": ([result("orders", status="error")], [hold(ERROR.format("orders"))]),
        "a refusal of ours": ([result("orders", status="error", mistakes=("No such column.",))], [hold("No such column.")]),
        "an error before the stamp": ([result("orders", status="error", invocation_id="earlier", **during(-99, -98))], []),
        "an error in a trial": ([result("orders", status="error", doubt="is from a trial")], [doubt("orders is from a trial.")]),
        "skipped": ([SKIPPED], [hold("dbt skipped orders.")]),
        "skipped for a failed test": ([SKIPPED, *FAILED_TEST], [hold(None), hold(None)]),
        "an error beside a failed test": ([result("orders", status="error"), *FAILED_TEST], [hold(ERROR.format("orders")), hold(None)]),
        "a mistake in its config": ([config("orders", mistakes=("Bad mode.",)), without("stamps", "orders")], [hold("Bad mode.")]),
        "a mistake is said once": ([config("orders", mistakes=("Bad mode.",)), result("orders", status="error")], [hold("Bad mode.")]),
        "a mistake hides no other model's": (
            [
                config("orders", mistakes=("Bad mode.",)),
                model("totals", "table", "orders", built=(-9, -8)),
                result("totals", status="skipped"),
            ],
            [hold("Bad mode."), hold("dbt skipped totals.")],
        ),
        "skipped for a broken parent": ([SKIPPED, *BROKEN_PARENT], [hold("dbt skipped orders."), hold(ERROR.format("raw"))]),
        "skipped below a good parent": ([SKIPPED, model("raw", "table", product=None)], [hold("dbt skipped orders.")]),
        "a parent that broke on another night": ([SKIPPED, *BROKEN_PARENT, known(given=frozenset())], [hold("dbt skipped orders.")]),
        "built in spite of a broken parent": (BROKEN_PARENT, []),
    }
)
def test_a_model_that_did_not_build(steps, expected):
    assert objections(*steps) == expected


@cases(
    {
        "built": ([], {"orders": {"input": 10, "accepted": 10, "quarantined": 0, "duplicate": 0}}),
        "broken since": ([result("orders", status="error")], {}),
        "never built": ([without("stamps", "orders")], {}),
    }
)
def test_only_a_current_build_is_counted(steps, expected):
    assert night(*steps).verdict.counts == expected
