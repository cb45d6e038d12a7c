"""Was each build made from what the warehouse holds now, and in which order can products publish?"""

from night import TUESDAY, cases, dry_run_published, model, night, objections, plan, published, publishes, reads, result, stamp, without

from dbt_gate.decide.order import in_order
from dbt_gate.facts.stamp import Mark
from dbt_gate.facts.verdict import doubt, hold

CHILD = model("totals", "gated", "orders", built=(-59, -58))
OTHER_BUILD = "totals was built from another build of {} than the one in the warehouse."
EARLIER_BATCH = "{} was last seen built before its parent {}, so it holds an earlier batch."


@cases(
    {
        "from the parent's build": ([CHILD], []),
        "the parent was rebuilt": ([CHILD, stamp("orders", build_id="newer")], [doubt(OTHER_BUILD.format("orders"))]),
        "from a parent that is gone": ([CHILD, stamp("totals", parents={"gone": "build"})], [doubt(OTHER_BUILD.format("gone"))]),
        "stamps go by ids and not by clocks": ([model("totals", "gated", "orders", built=(-99, -98))], []),
        "a table begun as its parent ended": ([model("totals", "table", "orders", built=(-60, -58))], []),
        "a table begun before that": (
            [model("totals", "table", "orders", built=(-60.5, -58))],
            [doubt(EARLIER_BATCH.format("totals", "orders"))],
        ),
        "through a view": (
            [model("between", "view", "orders"), model("totals", "table", "between", built=(-99, -98))],
            [doubt(EARLIER_BATCH.format("totals", "orders"))],
        ),
        "a parent table rebuilt since": (
            [model("first", "view"), model("raw", "table", "first", built=(-9, -8))],
            [doubt(EARLIER_BATCH.format("orders", "raw"))],
        ),
        "a gated parent known by its stamp alone": (
            [without("results", "orders"), model("totals", "table", "orders", built=(-99, -98))],
            [doubt(EARLIER_BATCH.format("totals", "orders"))],
        ),
        "a parent view made again since": ([model("raw", "view", built=(-9, -8))], []),
        "a parent table that broke since": (
            [model("raw", "table", built=(-9, -8)), result("raw", status="skipped")],
            [hold("dbt skipped raw.")],
        ),
    }
)
def test_a_model_and_its_parent(steps, expected):
    assert objections(*steps) == expected


PRICES = model("prices", "gated", product="catalog")
CHANGED = "{} read the published {}, which has changed since."
AS_IT_WOULD_BE = "orders read prices as it would be published, and catalog has not published that."
NOT_PUBLISHED = doubt(f"{AS_IT_WOULD_BE} Once it has: `dbt-gate enforce --product sales --target prod`.")
NEXT_PRICES = stamp("orders", marks=(Mark(read="prices", version=1, build_id="prices build"),))


def read(name, version, **more):
    return stamp("orders", marks=(Mark(window=TUESDAY), Mark(read=name, version=version, **more)))


@cases(
    {
        "the version that is published": ([PRICES, published("prices"), read("prices", 2)], []),
        "an older version": ([PRICES, published("prices"), read("prices", 1)], [doubt(CHANGED.format("orders", "prices"))]),
        "no table, then as now": ([PRICES, read("prices", 0)], []),
        "a table that is gone": ([PRICES, read("prices", 1)], [doubt(CHANGED.format("orders", "prices"))]),
        "a publish that this build went into": ([PRICES, published("prices", builds=("orders build",)), read("prices", 1)], []),
        "a model that is gone": ([read("gone", 1)], []),
        "a plain model's read": (
            [published("orders"), model("totals", "table"), result("totals", marks=(Mark(read="orders", version=1),))],
            [doubt(CHANGED.format("totals", "orders"))],
        ),
        "its own next version": ([published("orders"), read("orders", 2, build_id="orders build")], []),
        "its own, after its publish": ([published("orders", build_id="orders build"), read("orders", 1)], []),
        "a later model, after that publish": (
            [published("orders", build_id="orders build"), CHILD, stamp("totals", marks=(Mark(read="orders", version=1),))],
            [doubt(CHANGED.format("totals", "orders"))],
        ),
        "a build that was rolled back": (
            [published("orders", taken_back="orders build")],
            [doubt("This build of orders was published and rolled back. A build is published once.")],
        ),
        "another's next version, published": ([PRICES, NEXT_PRICES, published("prices", build_id="prices build")], []),
        "read after that publish": ([PRICES, published("prices", build_id="b"), read("prices", 2, build_id="b")], []),
        "never published": ([PRICES, NEXT_PRICES], [NOT_PUBLISHED]),
        "held": ([PRICES, NEXT_PRICES, published("prices")], [NOT_PUBLISHED]),
        "published over another version": (
            [PRICES, NEXT_PRICES, published("prices", build_id="prices build", version=3, previous_version=2)],
            [NOT_PUBLISHED],
        ),
        "each reads the other": (
            [PRICES, NEXT_PRICES, reads("prices", "orders")],
            [doubt(f"{AS_IT_WOULD_BE} sales and catalog each read the other, so neither can go first. Make them one product.")],
        ),
        "built before a rollback": (
            [published("orders", action="rollback")],
            [doubt("orders was built before its table was rolled back.")],
        ),
        "built after a rollback": ([published("orders", action="rollback"), plan("orders", after_run=2)], []),
        "published by this dry run": ([PRICES, NEXT_PRICES, dry_run_published("prices build")], []),
    }
)
def test_a_read_of_a_published_table(steps, expected):
    assert objections(*steps) == expected


def reading(name, other, **more):
    return stamp(name, marks=(Mark(window=TUESDAY), Mark(read=other, **more)))


@cases(
    {
        "after a next version that it read": ([reading("orders", "prices", build_id="b")], ["catalog", "sales"]),
        "before a published table that it read": ([reading("prices", "orders")], ["catalog", "sales"]),
        "the other way round": ([reading("prices", "orders", build_id="b")], ["sales", "catalog"]),
        "its own table": ([reading("orders", "orders"), reading("prices", "orders")], ["catalog", "sales"]),
        "a product that is not being decided": (
            [model("far", "gated", product="other"), reading("orders", "far", build_id="b")],
            ["sales", "catalog"],
        ),
        "a work table of no product": (
            [model("raw", "gated", product=None), reading("raw", "prices", build_id="b")],
            ["catalog", "sales"],
        ),
        "another's published model answers for itself": (
            [model("raw", "gated", product="other"), publishes("raw"), reading("raw", "prices", build_id="b")],
            ["sales", "catalog"],
        ),
        "no order suits both": ([reading("orders", "prices"), reading("prices", "orders")], ["sales", "catalog"]),
    }
)
def test_the_order_of_products(steps, expected):
    built = night(PRICES, *steps)
    assert [each.name for each in in_order([built.product("sales"), built.product("catalog")], built.stamps)] == expected
