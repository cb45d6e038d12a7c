"""Tables that point at each other: what a failing test says of rows that were set aside, and rows that follow others."""

import pytest
from workshop import ANY_SHARE, KEY, MERGE, MON, must, numbered, one, raw, select_from

PAST_WATERMARK = "{% if is_incremental() %} where seq > (select max(seq) from {{ this }}) {% endif %}"
PROMOTED = {"meta": {"gate_on_fail": "quarantine"}}


def points_at(model, config=None):
    return {"order_id": [{"relationships": {"arguments": {"to": f"ref('{model}')", "field": "order_id"}, "config": config or {}}}]}


def after(model):
    return f"\n-- depends_on: {{{{ ref('{model}') }}}}"


def items(*rows):
    return [dict(zip(("seq", "id", "order_id"), row, strict=True)) for row in rows]


def test_items_follow_their_order_into_the_quarantine_and_come_back_with_it(shop):
    shop.table("orders", [{"order_id": 1, "total": -5}, {"order_id": 2, "total": 5}], must("total > 0"), ANY_SHARE, product="sales")
    # The last two lie past the watermark, so the next night reads them again.
    landed = items((1, 1, 1), (2, 2, 1), (2, 2, 1), (3, 3, 1), (4, 4, 2), (5, 5, 9), (6, 6, 1))
    shop.load("items", landed)
    # In `grouped` the first rows share a key, so one that came back would replace item 4.
    kinds = {"keyed": ([KEY], {"unique_key": "id"}), "appended": ([], {}), "grouped": ([], {"unique_key": "box"})}
    sql = select_from(raw("items"), PAST_WATERMARK + after("orders")).replace("*", "*, greatest(seq, 4) as box", 1)
    for name, (tests, config) in kinds.items():
        shop.model(
            name,
            *tests,
            ANY_SHARE,
            sql=sql,
            columns=points_at("orders", PROMOTED),
            publish=True,
            product="sales",
            materialized="incremental",
            **config,
        )
    log = select_from("ref('orders')", "{% if is_incremental() %} where order_id > (select max(order_id) from {{ this }}) {% endif %}")
    shop.model("log", sql=log, materialized="incremental", product=None)

    assert shop.night().code == 0
    assert {name: shop.ids(name) for name in kinds} == {name: [4] for name in kinds}

    # Item 3 moves to another order as its first one is mended, and the queue's older version must not undo that.
    shop.load("items", [*landed[:3], *landed[4:], *items((7, 3, 2))])
    assert shop.gate("quarantine", "repair", "orders", "--where", "order_id = 1", "--set", "total=5", "--reason", "sign").code == 0
    once = [(1, 1), (2, 1), (3, 2), (4, 2), (6, 1)]
    expected = {"keyed": once, "appended": sorted([*once, (2, 1), (3, 1)]), "grouped": [(3, 2), (4, 2), (6, 1)]}
    for is_first in (True, False):
        night = shop.night()
        assert night.code == 0, night
        assert ("queue (1), and the incremental filter of log may have passed them" in night["sales"]["message"]) is is_first
        assert {name: shop.published(name, "id, order_id") for name in kinds} == expected
    assert shop.kept("keyed__queue", "id", "_gate_state = 'open'") == [(5,)]


def test_a_retype_beside_a_promoted_relationships_test(shop):
    """The test points at its own model, so the build reads both the queue and the published rows in their old types."""
    to_itself = {"relationships": {"arguments": {"to": "ref('tree')", "field": "id"}, "config": PROMOTED}}
    shop.table("tree", one(1, parent=1) + one(2, parent=3), KEY, ANY_SHARE, columns={"parent": [to_itself]}, publish=MERGE)
    assert (shop.night().code, shop.ids("tree")) == (0, [1])

    shop.load("tree", one(3, parent=1), amount="bigint")
    night = shop.night(MON, "--product", "tree", "--allow", "schema-change", "--reason", "wider")
    assert (night.code, shop.ids("tree")) == (0, [1, 2, 3]), night.out


@pytest.fixture(scope="module")
def advised(new_workshop):
    shop = new_workshop("postgres")
    shop.load("orders", [{"order_id": 1, "total": -5}, {"order_id": 2, "total": 5}])
    shop.load("items", items((1, 1, 1), (2, 2, 1), (3, 3, 2), (4, 4, 9)))
    shop.load("events", numbered(1, 1, 2))
    shop.load("clashes", numbered(1, 1, 2, 2) + one(2, amount=3))

    shop.model("stg_orders", sql=select_from(raw("orders")), materialized="view", product=None)
    shop.model("lines", sql=select_from(raw("items")), columns=points_at("orders"), product="cyclic")
    shop.model("orders", must("total > 0"), ANY_SHARE, sql=select_from("ref('stg_orders')", after("lines")), product="cyclic")
    shop.model("side", sql=select_from(raw("items")), columns=points_at("orders"), materialized="table")
    for name in ("events", "clashes"):
        shop.model(f"stg_{name}", sql=select_from(raw(name)), columns={"id": ["unique"]}, materialized="view", product=None)
        shop.model(name, KEY, sql=select_from(f"ref('stg_{name}')"))
    return shop, shop.night()


def test_a_failing_relationships_test_counts_the_rows_that_point_at_the_quarantine(advised):
    _, night = advised
    beside, above = (night[name].finding("relationships")["message"] for name in ("side", "cyclic"))
    assert "Failing rows: 3. 2 of them point at rows that orders set aside." in beside
    assert "add `-- depends_on: {{ ref('orders') }}` to the SQL of side" in beside
    assert "The rule belongs on stg_orders" in above and "ref('orders')" not in above


def test_a_unique_test_in_staging_is_told_of_retries_and_not_of_conflicts(advised):
    _, night = advised
    assert "which the grain of events would collapse" in night["events"].finding("unique")["message"]
    assert "collapse" not in night["clashes"].finding("unique")["message"]
    assert night["events"].decision == "hold"


def test_no_depends_on_is_advised_that_would_make_a_cycle(duck):
    duck.model("stg_orders", sql="select 1", materialized="view")
    duck.model("stg_customers", sql="select 1", materialized="view")
    duck.model("orders", sql="select 1" + after("stg_orders") + after("stg_customers") + after("items"))
    duck.model("totals", sql="select 1" + after("lines"))
    for name, other in {"items": "orders", "lines": "totals", "hen": "egg", "egg": "hen", "notes": "orders"}.items():
        duck.model(name, ANY_SHARE, sql="select 1", columns=points_at(other, PROMOTED))

    mistakes = {text.split(":")[0]: text for text in duck.gate("check", "--config-only").json["mistakes"]}
    assert [name for name, text in mistakes.items() if "depends_on" in text] == ["notes"]
    assert "Point the test at stg_orders, and" in mistakes["items"]
    assert "a rule of lines" in mistakes["lines"]
    assert "Only one of the two" in mistakes["hen"]
