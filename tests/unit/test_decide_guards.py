"""Would this publish break a promise to readers?"""

from dataclasses import replace

import pytest
from night import MONDAY, SUNDAY, TUESDAY, asked, cases, model, night, plan, published, publishes, stamp

from dbt_gate.decide.guards import Proposal, guard_objections
from dbt_gate.decide.types import is_wider
from dbt_gate.facts.impact import Impact
from dbt_gate.facts.stamp import Counts, Held, Mark, Periods
from dbt_gate.facts.verdict import GUARDS, doubt, hold


def guarded(steps):
    """Among the steps, a dict gives fields of the Impact on `orders`."""
    impact = Impact("orders", "analytics.orders", "ours")
    for fields in (step for step in steps if isinstance(step, dict)):
        impact = replace(impact, **fields)
    built = night(*filter(callable, steps))
    orders = built.models["orders"]
    proposal = Proposal(built.product(), orders, orders.publish, impact, built.evidence, built.verdict.window)
    return list(guard_objections(proposal, built.policy))


def accepted(name, rows, quarantined=0):
    return stamp(name, counts=Counts(rows + quarantined, rows, quarantined, 0))


@cases(
    {
        "other model": (
            [{"ownership": "other_model"}],
            "was published by another model. To hand it over: dbt-gate adopt orders --target prod",
        ),
        "other ledger": ([{"ownership": "other_ledger"}], "belongs to another target's ledger. Give this target a schema of its own."),
        "filtered": (
            [{"ownership": "filtered"}],
            "hides rows from this role by row-level security. Give the role a policy `using (true)`, or `bypassrls`, and rebuild.",
        ),
        "unrecorded": (
            [{"ownership": "unrecorded"}],
            "is not in the ledger, as when the gate's schema was dropped. "
            "To keep its history, run this and rebuild: dbt-gate adopt orders --target prod",
        ),
    }
)
def test_a_table_that_is_not_ours_is_never_written(steps, expected):
    assert guarded([*steps, {"unkeyed": 1}, asked(allow=frozenset(GUARDS))]) == [hold(f"analytics.orders {expected}", rebuild=False)]


APPENDS = publishes("orders", "append")


@cases(
    {
        "rows gained": (
            [APPENDS, {"has_history": True, "unkeyed": 1}],
            [doubt("analytics.orders has gained its rows since orders was built.")],
        ),
        "rows lost": ([APPENDS, plan("orders", had_history=True)], [doubt("analytics.orders has lost its rows since orders was built.")]),
        "rows then as now": ([APPENDS, plan("orders", had_history=True), {"has_history": True}], []),
        "rows changed": (
            [APPENDS, {"copy_is_stale": True}],
            [doubt("Someone has changed the rows of analytics.orders since orders was built.")],
        ),
        "a replace reads none": ([{"has_history": True}], []),
    }
)
def test_a_build_must_have_seen_the_table_s_history(steps, expected):
    assert guarded(steps) == expected


EMPTY = "is empty. If that can be right, set `allow_empty: true` in its `gate_publish`."
ONLY_GATED = plan("orders", has_mode=False)
TABLE = plan("orders", materialized="table", has_mode=False)
INCREMENT = [APPENDS, plan("orders", materialized="incremental", has_mode=False)]
ONE_WINDOW = stamp("orders", marks=(Mark(window=TUESDAY),))
MAY_BE_EMPTY = publishes("orders", allow_empty=True)


@cases(
    {
        "nothing wrong": ([], None),
        "one row": ([accepted("orders", 1, quarantined=9)], None),
        "empty": ([accepted("orders", 0)], EMPTY),
        "empty, as it may be": ([accepted("orders", 0), MAY_BE_EMPTY], None),
        "emptied by rules": (
            [model("raw", "gated"), accepted("raw", 5, quarantined=1200), accepted("orders", 0, quarantined=5), MAY_BE_EMPTY],
            "is empty, after 1,205 rows were quarantined on the way.",
        ),
        "rows set aside elsewhere": ([model("far", "gated"), accepted("far", 5, quarantined=5), accepted("orders", 0), MAY_BE_EMPTY], None),
        "an empty increment": ([*INCREMENT, accepted("orders", 0)], None),
        "an empty increment that may not be": (
            [publishes("orders", "append", allow_empty=False), INCREMENT[1], accepted("orders", 0)],
            EMPTY,
        ),
        "an empty first increment": ([*INCREMENT, plan("orders", whole=True), accepted("orders", 0)], None),
        "an empty table": ([TABLE, accepted("orders", 0)], None),
        "a table of one window": ([TABLE, ONE_WINDOW], None),
        "an empty batch of a written mode": ([APPENDS, accepted("orders", 0)], EMPTY),
        "an increment below rows set aside": ([*INCREMENT, model("raw", "gated"), accepted("raw", 5, 5), accepted("orders", 0)], None),
        "an increment emptied by rules": ([*INCREMENT, accepted("orders", 0, 5)], "is empty, after 5 rows were quarantined on the way."),
        "a `gated` without a mode of one window": (
            [ONE_WINDOW, ONLY_GATED],
            "is built from one window, so it must say how that joins the table. Write a `mode` in its `gate_publish`.",
        ),
        "a `gated` without a mode of everything": ([ONLY_GATED], None),
        "an increment of one window": ([*INCREMENT, ONE_WINDOW], None),
        "a full refresh of one window": (
            [APPENDS, ONE_WINDOW, plan("orders", full_refresh=True)],
            "is built from one window, so --full-refresh would leave readers that window alone. "
            "Rebuild its days with `dbt-gate backfill sales --from DAY --to DAY --target prod`.",
        ),
        "a full refresh of everything": ([APPENDS, plan("orders", full_refresh=True)], None),
        "a full refresh of a replace": ([ONE_WINDOW, plan("orders", full_refresh=True)], None),
        "outside the window": (
            [publishes("orders", "window", "day"), {"outside_window": 2}],
            "has 2 rows whose day is NULL or outside the window. Filter it with dbt_gate.in_window.",
        ),
        "a NULL or repeated key": (
            [publishes("orders", "merge"), {"unkeyed": 1}],
            "has 1 rows with a missing or repeated key, which `mode: merge` cannot match.",
        ),
        "views in the way": (
            [{"views_in_the_way": ("bi.a", "bi.b")}],
            "drops, moves or retypes a column that these views read: bi.a, bi.b. Change or drop them first.",
        ),
        "a grain that the strategy breaks": (
            [{"repeated": 2}],
            "has 2 rows that share their grain's key once dbt's strategy has run. Have it replace rows by that key.",
        ),
        "a type too narrow": (
            [{"lossy": 3}],
            "retypes a column to a type that cannot hold the values of 3 published rows. Cast it to a wider type.",
        ),
    }
)
def test_what_no_option_allows(steps, expected):
    assert guarded([*steps, asked(allow=frozenset(GUARDS))]) == ([hold(f"orders {expected}")] if expected else [])


OLD_BATCH = [stamp("orders", window=MONDAY, marks=(Mark(window=MONDAY),)), published("orders", reaches="2026-03-04")]
OLD_PARENT = [model("raw", "gated"), stamp("raw", window=MONDAY, marks=(Mark(window=MONDAY),)), OLD_BATCH[1]]
REWIND = ("rewind", "put 2026-03-02 over a newer window")
SHRINK = "shrink {} from 2,000 rows to 999{}, by more than max_shrink (0.5)"
HALVED = (2000, 999)


@cases(
    {
        "shrinks by max_shrink": ([{"sizes": {None: (2000, 1000)}}], None),
        "shrinks by more": ([{"sizes": {None: HALVED}}], ("shrink", SHRINK.format("analytics.orders", ""))),
        "two days shrink": (
            [{"sizes": {SUNDAY.start: (5, 9), MONDAY.start: HALVED, TUESDAY.start: (9, 1)}}],
            ("shrink", SHRINK.format("2026-03-02", " (and 1 more days)")),
        ),
        "history is rewritten": ([{"rewritten": 2}], ("rewrite", "change or remove 2 published rows")),
        "a take-over by a `gated` without a mode": (
            [ONLY_GATED, {"ownership": "unclaimed", "sizes": {None: (9, 8)}}],
            ("shrink", "shrink analytics.orders from 9 rows to 8, as it takes the table over, and those rows may be history"),
        ),
        "a take-over by a written replace": ([{"ownership": "unclaimed", "sizes": {None: (9, 8)}}], None),
        "a take-over by an increment": ([*INCREMENT, {"ownership": "unclaimed", "sizes": {None: (9, 8)}}], None),
        "a `gated` without a mode of our own": ([ONLY_GATED, {"sizes": {None: (9, 8)}}], None),
        "a placeholder has no guards": ([{"ownership": "placeholder", "sizes": {None: HALVED}}], None),
        "a key moves into a merge": (
            [publishes("orders", "merge"), {"moved": 2}],
            ("rewrite", "move 2 published keys in from rows that its batch does not replace"),
        ),
        "a new column under on_schema_change: fail": (
            [publishes("orders", on_schema_change="fail"), {"new_columns": ("note",), "dropped_columns": ("old",)}],
            ("schema-change", "add the column note and drop the column old"),
        ),
        "a key moves": (
            [publishes("orders", "window", "day"), {"moved": 2}],
            ("rewrite", "move 2 published keys in from days outside the window"),
        ),
        "an old window replaces": (OLD_BATCH, REWIND),
        "an old window merges": ([*OLD_BATCH, publishes("orders", "merge")], REWIND),
        "an old window is appended": ([*OLD_BATCH, publishes("orders", "append")], None),
        "the newest window again": ([*OLD_BATCH, published("orders", reaches="2026-03-03")], None),
        "a table that dbt made anew": ([*OLD_BATCH, {"ownership": "unclaimed"}], None),
        "no window now": ([OLD_BATCH[1]], None),
        "no window before": ([*OLD_BATCH, published("orders")], None),
        "a parent's old window": (OLD_PARENT, REWIND),
        "a parent that is read as history": ([*OLD_PARENT, stamp("orders", history_parents=("raw",))], None),
        "a take-over by a table": ([TABLE, {"ownership": "unclaimed", "sizes": {None: (9, 8)}}], None),
        "a wider type": ([{"retyped_columns": (("id", "integer", "bigint"),)}], None),
        "a new column": ([{"new_columns": ("note",)}], None),
        "columns change": (
            [{"dropped_columns": ("note",), "retyped_columns": (("id", "integer", "text"),)}],
            ("schema-change", "drop the column note and retype id from integer to text"),
        ),
    }
)
def test_what_holds_until_its_own_guard_is_allowed(steps, expected):
    if expected is None:
        assert guarded(steps) == []
        return
    guard, harm = expected
    allow = f"dbt-gate enforce --product sales --allow {guard} --reason TEXT --target prod"
    others = asked(allow=frozenset(GUARDS) - {guard})
    assert guarded([*steps, others]) == [hold(f"orders would {harm}. If that is meant: `{allow}`.", rebuild=False)]
    assert guarded([*steps, asked(allow=frozenset({guard}))]) == []


@pytest.mark.parametrize(
    ("narrow", "wide"),
    [
        ("integer", "bigint"),
        ("INTEGER", "DECIMAL(12,2)"),
        ("numeric(10,2)", "numeric(12,3)"),
        ("numeric(10,2)", "numeric"),
        ("NUMBER(10,0)", "NUMBER(38,0)"),
        ("character varying(5)", "character varying(10)"),
        ("character varying(5)", "text"),
        ("real", "double precision"),
        ("integer", "double"),
    ],
)
def test_a_wider_type_is_wider_one_way_only(narrow, wide):
    assert is_wider(narrow, wide) and not is_wider(wide, narrow)


@pytest.mark.parametrize(
    ("one", "other"),
    [("bigint", "double"), ("numeric(10,2)", "numeric(10,3)"), ("integer", "numeric(10,2)"), ("integer", "text"), ("date", "timestamp")],
)
def test_types_that_can_lose_something_either_way(one, other):
    assert not is_wider(one, other) and not is_wider(other, one)


DROP = "`dbt-gate enforce --product sales --allow held-rows --reason TEXT --target prod`"


@cases(
    {
        "rows": (Held(rows=2, keyed=True), ["would lose 2 rows", "--keep-held-rows", DROP]),
        "rows with no key": (Held(rows=2), ["It has no key"]),
        "a full refresh": (Held(full_refresh=True), ["--full-refresh that was never published", DROP]),
        "periods": (Held(periods=Periods("2026-03-01", "2026-03-02")), ["from 2026-03-01 to 2026-03-02", DROP]),
    }
)
def test_what_an_unpublished_build_had_holds_until_it_is_given_up(steps, expected):
    steps = [*INCREMENT, stamp("orders", held=steps)]
    (objection,) = guarded([*steps, asked(allow=frozenset(GUARDS) - {"held-rows"})])
    assert all(part in objection.text for part in expected), objection.text
    assert guarded([*steps, asked(allow=frozenset({"held-rows"}))]) == []
