"""The project that each orchestrator runs: a staging view, a product of two models, and a follower."""

from workshop import KEY, ROOT, numbered, raw, select_from

EXAMPLES = ROOT / "examples/orchestration"
POSITIVE = "select * from {{ ref('orders') }} where amount < 0"
SUMMED = "select sum(amount) as amount from {{ ref('%s') }}"


def write_chain(shop):
    shop.load("orders", numbered(2))
    shop.model("staged", sql=select_from(raw("orders")), materialized="view", product=None)
    shop.model("orders", KEY, sql=select_from("ref('staged')"), materialized="table", publish=True, product="sales")
    shop.model("revenue", sql=SUMMED % "orders", materialized="table", publish=True, product="sales")
    shop.model("board", sql=SUMMED % "revenue", materialized="table", product=None, columns={"amount": ["not_null"]})
    shop.write("tests/positive.sql", POSITIVE)


def readers_have(shop):
    return shop.ids("orders"), shop.published("revenue"), shop.rows("main_dw.board")
