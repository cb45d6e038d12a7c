"""Which days is a verdict about?"""

from night import MONDAY, TUESDAY, at, cases, during, known, model, night, objections, publishes, result, stamp, without

from dbt_gate.facts.stamp import Mark
from dbt_gate.facts.verdict import doubt


def built_for(name, window):
    return stamp(name, window=window, marks=(Mark(window=window),))


def ran_for(name, window):
    return result(name, marks=(Mark(), Mark(window=window)))


STAGED = model("raw", "table", product=None, built=(-99, -98))
BROKEN = [model("totals", "table"), result("totals", status="error")]


@cases(
    {
        "no window": ([], None),
        "the build's, and not the run's": ([built_for("orders", MONDAY)], MONDAY),
        "a plain parent's": ([STAGED, ran_for("raw", MONDAY)], MONDAY),
        "not a broken parent's": ([STAGED, ran_for("raw", MONDAY), result("raw", status="error")], None),
        "not a parent's from before the last publish": ([STAGED, ran_for("raw", MONDAY), known(last_published_at=at(-98))], None),
        "a parent's from after it": ([STAGED, ran_for("raw", MONDAY), known(last_published_at=at(-99))], MONDAY),
        "a required table's, however old": ([model("raw", "table"), ran_for("raw", MONDAY), known(last_published_at=at(-9))], MONDAY),
        "not a required view's": ([model("raw", "view"), ran_for("raw", MONDAY), known(last_published_at=at(-9))], None),
        "the newest build's": ([STAGED, ran_for("raw", TUESDAY), built_for("orders", MONDAY)], MONDAY),
        "the run's, before any build": ([publishes("orders", "window", "day"), without("stamps", "orders")], TUESDAY),
        "the run's, if it broke after the build": ([built_for("orders", MONDAY), *BROKEN, result("totals", **during(-9, -8))], TUESDAY),
        "the build's, if it broke no later": ([built_for("orders", MONDAY), *BROKEN], MONDAY),
    }
)
def test_the_window_of_a_verdict(steps, expected):
    assert night(*steps).verdict.window == expected


@cases(
    {
        "one window": ([STAGED, ran_for("raw", MONDAY), built_for("orders", MONDAY)], []),
        "the one that the run names": ([built_for("orders", TUESDAY), known(names_window=True)], []),
        "another than the run names": (
            [built_for("orders", MONDAY), known(names_window=True)],
            [doubt("This run is for 2026-03-03, but orders was last built for 2026-03-02.")],
        ),
        "none, though the run names one": ([known(names_window=True)], []),
        "two": (
            [STAGED, ran_for("raw", MONDAY), built_for("orders", TUESDAY)],
            [doubt("Its models were built for different windows: raw for 2026-03-02 UTC, orders for 2026-03-03 UTC.")],
        ),
    }
)
def test_models_must_agree_on_the_window(steps, expected):
    assert objections(*steps) == expected
