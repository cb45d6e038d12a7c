"""Can a batch join rows that were published another way, and what would production make of a pull request?"""

from dataclasses import replace

from night import MONDAY, asked, cases, known, night, plan, published, publishes, stamp
from test_decide_guards import guarded

from dbt_gate.decide.forecast import forecast
from dbt_gate.facts.impact import Impact
from dbt_gate.facts.publication import Identity
from dbt_gate.facts.stamp import Undated
from dbt_gate.facts.verdict import GUARDS, hold

BY_ID, BY_SHOP = (Identity("merge", key, (key,)) for key in (("id",), ("id", "shop")))
DAYS, WHOLE = Identity("window", column="day", zone="UTC"), Identity("replace")
KEYED_DAYS, WIDER_DAYS = (replace(DAYS, grains=identity.grains) for identity in (BY_ID, BY_SHOP))
CHICAGO, SHIPPED = replace(DAYS, zone="America/Chicago"), replace(DAYS, column="shipped")
OTHER_DAYS = "count days {}, where its history counts them {}, so rows may be missing or doubled until those days are backfilled"
OTHER_ZONE = ("rewrite", OTHER_DAYS.format("in America/Chicago", "in UTC"))
DOUBLES = "now finds its rows by {}, which 3 published rows lack, so it would double them. "
DOUBLES += "Add or rename that column in analytics.orders, fill it, and rebuild."
ORPHANS = "removes rows that {}. Remove or repoint those first, or drop their foreign key."
UNDATED = "2 rows are in no window, since their day is NULL."


def change(before, now, **impact):
    fields = {"has_history": True, "identity_before": before, "identity": now} | impact
    return [publishes("orders", now.mode), plan("orders", had_history=True), fields]


@cases(
    {
        "a key that history lacks": (
            change(BY_ID, BY_SHOP, blank={"shop": 3}),
            DOUBLES.format("shop") + " Or build it anew with --full-refresh.",
        ),
        "a window column that history lacks": (change(DAYS, SHIPPED, blank={"shipped": 3}), DOUBLES.format("shipped")),
        "rows are referred to": ([{"orphans": {"crm.notes": 2}}], ORPHANS.format("2 rows of crm.notes refer to")),
        "rows may be": ([{"orphans": {"crm.notes": None}}], ORPHANS.format("rows of crm.notes may refer to (this role cannot read it)")),
    }
)
def test_what_no_option_allows(steps, expected):
    assert guarded([*steps, asked(allow=frozenset(GUARDS))]) == [hold(f"orders {expected}")]


@cases(
    {
        "no change": (change(DAYS, DAYS, removed=1), None),
        "a wider key that history has": (change(BY_ID, BY_SHOP), None),
        "rows share the key": (
            change(BY_SHOP, BY_ID, collapsed=49),
            ("shrink", "lose 49 published rows that its key (id) does not tell apart"),
        ),
        "to replace": (
            change(BY_ID, WHOLE, removed=1),
            ("shrink", "remove 1 rows of its history, as it goes from `mode: merge` to `replace`"),
        ),
        "to replace, with every row": (change(BY_ID, WHOLE), None),
        "replace as ever": (change(WHOLE, WHOLE, removed=1), None),
        "replace after an upgrade": (change(None, WHOLE, removed=1), None),
        "a window's grain widens": (
            change(KEYED_DAYS, WIDER_DAYS, blank={"shop": 3}),
            ("rewrite", "go by a grain with shop, which published rows lack, and so miss a key that one of those has"),
        ),
        "a window's first grain": (change(DAYS, WIDER_DAYS, blank={"shop": 3}), None),
        "another column": (change(DAYS, SHIPPED), ("rewrite", OTHER_DAYS.format("by shipped", "by day"))),
        "a renamed column": (change(DAYS, SHIPPED, renamed_from="day"), ("schema-change", "fill shipped from day in its published rows")),
        "a contract declares it": ([*change(DAYS, DAYS, dropped_columns=("note",)), plan("orders", contracted=True)], None),
        "another zone": (change(DAYS, CHICAGO), OTHER_ZONE),
        "another zone than format 1's": ([*change(None, CHICAGO), published("orders", window=MONDAY)], OTHER_ZONE),
        "format 1's zone": ([*change(None, DAYS), published("orders", window=MONDAY)], None),
        "another zone for the whole table": (change(DAYS, replace(WHOLE, zone="Asia/Tokyo")), None),
        "no history": ([*change(DAYS, CHICAGO, has_history=False), plan("orders", had_history=False)], None),
    }
)
def test_what_holds_until_its_own_guard_is_allowed(steps, expected):
    if expected is None:
        assert guarded(steps) == []
        return
    guard, harm = expected
    (objection,) = guarded([*steps, asked(allow=frozenset(GUARDS) - {guard})])
    assert objection.text.startswith(f"orders would {harm}. If that is meant")
    assert guarded([*steps, asked(allow=frozenset({guard}))]) == []


@cases(
    {
        "nothing changes": (change(BY_ID, BY_ID), []),
        "a dropped column": (change(BY_ID, BY_ID, dropped_columns=("note",)), [("schema-change", "fail")]),
        "which is allowed": ([asked(allow={"schema-change"}), *change(BY_ID, BY_ID, dropped_columns=("n",))], [("schema-change", "warn")]),
        "another zone": (change(DAYS, CHICAGO), [("rewrite", "fail")]),
        "a key that history lacks": (change(BY_ID, BY_SHOP, blank={"shop": 3}), [("production", "fail"), ("shrink", "warn")]),
        "to replace": (change(BY_ID, WHOLE), [("shrink", "warn")]),
        "from replace": (change(WHOLE, BY_ID), []),
    }
)
def test_what_production_would_say(steps, expected):
    built = night(*steps[:-1])
    orders, impact = built.models["orders"], Impact("orders", "analytics.orders", "ours", **steps[-1])
    findings = forecast(orders, orders.publish, built.stamps["orders"].plan, impact, None, built.policy.allow)
    assert [(finding.check, finding.outcome) for finding in findings] == expected


@cases(
    {
        "none": ([], []),
        "new ones": ([stamp("orders", undated=Undated(("day",), 2, 2))], [("warn", 2, UNDATED)]),
        "old ones": ([stamp("orders", undated=Undated(("day",), 2, 0))], [("pass", 0, f"{UNDATED} 2 of them were reported before.")]),
        "in a plain model": (
            [known(undated={"raw": Undated(("day",), 2, 1)})],
            [("warn", 1, f"{UNDATED} 1 of them were reported before.")],
        ),
    }
)
def test_undated_rows_warn_and_never_hold(steps, expected):
    verdict = night(*steps).verdict
    assert (verdict.publish, [(each.outcome, each.failures, each.summary) for each in verdict.findings]) == (True, expected)
