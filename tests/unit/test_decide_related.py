"""The way out that a failing test is given, for each shape of project."""

from dataclasses import replace

import pytest
from night import cases, dbt_test, gate_test, model, night, reads, result, stamp

from dbt_gate.decide.related import late_rows_note, readers_past, with_causes
from dbt_gate.facts.related import Orphans, Retries
from dbt_gate.facts.stamp import Mark

MEND = "Mend those rows (dbt-gate explain orders --target prod)"
CANNOT = f"{MEND}. items cannot wait for orders, which is built from it"
PROMOTE = "`gate_on_fail: quarantine` in its meta"
CAP = "a dbt_gate.quarantine_cap"
OTHERWISE = "If the rule cannot move, point this test at stg: the rows of items are then published"
GATE = f"`materialized: gated` and {CAP}"


def generic(name, check, subject, *others, ours=False):
    def step(night):
        dbt_test(name, subject)(night)
        node = replace(night.tests[name].node, check=check, reads=(subject, *others), ours=ours, column="id")
        night.tests[name] = replace(night.tests[name], node=node)

    return step


def orphans(*homes, holder="orders", rows=2):
    return Orphans(rows, "orders", holder, homes, {name: f"wait for {name}" for name in ("orders", *homes)})


def finding(cause, subject, *steps, status="fail"):
    built = night(*steps, generic("failing", "any", subject), result("failing", status=status, failures=3))
    return next(each for each in with_causes(built.verdict, built.product(), {"failing": cause}).findings if each.test == "failing")


STAGED = (model("stg", "view", "raw"), model("items", "gated", "raw"), reads("orders", "stg", "items"))
CAPPED = generic("cap", "quarantine_cap", "items", ours=True)
WAYS = {
    "a capped child": (
        (orphans(), "items", model("items", "gated", "orders"), CAPPED),
        f"{MEND}, or let the rows of items follow them: give this test {PROMOTE}",
    ),
    "a table beside it": (
        (orphans(), "items", model("items", "table", "raw")),
        f"{MEND}, or let the rows of items follow them: give this test {PROMOTE}; give items {GATE}; "
        "add `wait for orders` to the SQL of items",
    ),
    "an incremental model, whose history a work table would lose": (
        (orphans(), "items", model("items", "incremental", "orders"), CAPPED),
        f"{MEND}, or let the rows of items follow them: give this test {PROMOTE}; give items `gate_publish: true`",
    ),
    "a source": ((orphans(), "raw", reads("orders", "raw")), MEND),
    "the model itself": ((orphans(), "orders"), MEND),
    "a parent, and nothing upstream": (
        (orphans(), "items", *STAGED),
        f"{CANNOT}. To set its rows aside with them, make the rule one of items",
    ),
    "a parent, and two models upstream": (
        (orphans("stg", "raw"), "items", *STAGED),
        f"{CANNOT}. The rule belongs upstream, on stg or raw: gate that model, and point this test at it",
    ),
    "a parent": (
        (orphans("stg"), "items", *STAGED, CAPPED),
        f"{CANNOT}. The rule belongs on stg: move it there, with {GATE}. Then point this test at stg; give it {PROMOTE}; "
        f"add `wait for stg` to the SQL of items. {OTHERWISE}",
    ),
    "a parent whose staging model has the test": (
        (
            orphans("stg"),
            "items",
            *STAGED,
            model("stg_items", "view", "raw"),
            reads("items", "stg_items"),
            generic("earlier", "relationships", "stg_items", "stg"),
        ),
        f"{CANNOT}. The rule belongs on stg: move it there, with {GATE}. Then give the relationships test of stg_items {PROMOTE}; "
        f"give stg_items {GATE}; add `wait for stg` to the SQL of stg_items. {OTHERWISE}",
    ),
    "a parent, with the rule upstream already": (
        (orphans("stg", holder="stg"), "items", *STAGED, reads("items", "stg"), CAPPED),
        f"{CANNOT.replace('explain orders', 'explain stg')}. Then point this test at stg; give it {PROMOTE}",
    ),
    "retries with one reader": (
        (Retries("orders"), "stg", *STAGED),
        "Only orders reads stg, so give this test `severity: warn`, and leave the key to that grain",
    ),
    "retries with two": (
        (Retries("orders"), "stg", *STAGED, reads("items", "stg")),
        "Collapse them for all that read stg: give it `materialized: gated`, and a dbt_gate.grain on id",
    ),
    "retries in a source with two": (
        (Retries("orders"), "raw", model("items", "gated", "raw")),
        "Others read raw too. Have them all read one gated model with a dbt_gate.grain, and give this test `severity: warn`",
    ),
}


@pytest.mark.parametrize(("case", "way_out"), WAYS.values(), ids=WAYS)
def test_the_way_out(case, way_out):
    assert finding(*case).next_step == way_out


def test_the_cause_follows_the_count_of_a_failure_only():
    assert finding(orphans(rows=1), "orders").summary == "Failing rows: 3. 1 of them points at rows that orders set aside."
    assert finding(orphans(), "orders").summary == "Failing rows: 3. 2 of them point at rows that orders set aside."
    assert finding(Retries("orders"), "raw").summary.endswith("came more than once, which the grain of orders would collapse.")
    assert finding(orphans(), "orders", status="pass").summary == "It passed."


def follows_orders(night):
    gate_test("points", "items", promoted=True)(night)
    night.tests["points"] = replace(night.tests["points"], node=replace(night.tests["points"].node, reads=("items", "orders")))


WATERMARKED = (model("items", "gated", "orders"), stamp("items", marks=(Mark(watermark=True),)))


@cases(
    {
        "a table": ([model("report", "table", "orders")], []),
        "a gated model that reads everything": ([model("items", "gated", "orders")], []),
        "an incremental model beside it": ([model("log", "incremental", "raw")], []),
        "one far below": ([model("report", "view", "orders"), model("log", "incremental", "report")], ["log"]),
        "itself": ([stamp("orders", marks=(Mark(watermark=True),))], []),
        "a watermark": (WATERMARKED, ["items"]),
        "a watermark whose rows follow": ([*WATERMARKED, follows_orders], []),
    }
)
def test_who_may_miss_a_row_that_comes_back(steps, expected):
    built = night(*steps)
    assert readers_past(built.product(), built.stamps, "orders") == expected


def test_they_are_given_a_full_refresh():
    graph = night(*WATERMARKED, model("log", "incremental", "orders")).product().graph
    assert late_rows_note(graph, "orders", 1200, ["items", "log"]) == (
        "Rows of orders came back from its queue (1,200), and the incremental filter of items, log may have passed them. "
        "If so: dbt-gate build --full-refresh --select items+ log+ --target prod"
    )
    assert late_rows_note(graph, "orders", 1, ["log"]).endswith("If so: dbt build --full-refresh --select log+ --target prod")
