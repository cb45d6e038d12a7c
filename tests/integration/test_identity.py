"""A model changes between two nights, in Chicago. Its history is carried on rightly, or the night is held with a way forward."""

from datetime import date, datetime

import pytest
from workshop import DAILY, KEY, MERGE, MON, REPLACE, TUE, in_window, numbered, one, rule, select_from

ZONE = {"gate_timezone": "America/Chicago"}
ALLOW = ("--allow", "schema-change", "--allow", "rewrite", "--reason", "agreed")
BOTH_DAYS = numbered(2, day=MON) + numbered(3, 4, day=TUE)
LINES = [{"id": 1, "line": line} for line in range(4)] + [{"id": id, "line": 0} for id in range(2, 9)]
ALLOWED = ("renamed_column", "date_to_time", "date_to_naive_time", "wider_grain")


def grain(*key):
    return rule("grain", key=list(key))


def daily(shop, name, rows, *tests, column="day", **more):
    shop.table(name, rows, *tests, publish=DAILY | {"column": column}, sql=in_window(name, column), **more)


def first_night(shop):
    shop.table("wider_grain", numbered(2), KEY, publish=MERGE)
    shop.table("narrower_grain", LINES, grain("id", "line"), publish=MERGE)
    shop.table("repeating_key", LINES[:5], publish=True, materialized="incremental", unique_key="id")
    daily(shop, "second_grain", [row | {"code": row["id"]} for row in BOTH_DAYS], KEY, grain("code"))
    daily(shop, "to_replace", BOTH_DAYS)
    daily(shop, "other_column", [row | {"shipped": TUE} for row in BOTH_DAYS])
    for name in ("renamed_column", "date_to_time", "date_to_naive_time"):
        daily(shop, name, BOTH_DAYS)
    shop.sql("create schema main_dw_curated; create table main_dw_curated.undated as select 9 as id, 1 as amount, date '2026-02-01' as day")
    daily(shop, "undated", BOTH_DAYS + numbered(5, 6, day=None))
    shop.model("staged", sql=in_window("undated"), materialized="view", product=None)
    shop.model("below_a_view", sql=select_from("ref('staged')"), publish=DAILY)


def second_night(shop):
    shop.table("wider_grain", numbered(2, shop="uk"), grain("id", "shop"), publish=MERGE)
    shop.table("narrower_grain", [{"id": 1, "line": 9}], KEY, publish=MERGE)
    shop.load("repeating_key", LINES[:1])
    shop.load("second_grain", one(1, day=MON, code=1) + one(5, day=MON, code=3))
    shop.table("to_replace", numbered(5, 6, 7, day=MON), publish=REPLACE, sql=in_window("to_replace"))
    daily(shop, "other_column", one(5, day=MON, shipped=MON), column="shipped")
    daily(shop, "renamed_column", numbered(1, 5, sold_on=MON), column="sold_on")
    shop.load("date_to_time", numbered(1, 5, day=f"{MON} 12:00-06"), day="timestamptz")
    shop.load("date_to_naive_time", numbered(1, 5, day=datetime(2026, 3, 2, 18)))
    shop.load("undated", BOTH_DAYS + numbered(5, 6, 7, day=None))


@pytest.fixture(scope="module")
def nights(new_workshop, engine):
    """The first night's verdicts, the second's, what its next versions showed, and the verdicts once the changes are allowed."""
    shop = new_workshop(engine)
    first_night(shop)
    first = shop.night(MON, days=2, **ZONE)
    assert first.code == 0, [each["message"] for each in first.json["products"]]
    second_night(shop)
    second = shop.night(MON, **ZONE)
    shown = {name: shop.kept(name) for name in ALLOWED}
    return shop, first, second, shown, shop.gate("enforce", *(word for name in ALLOWED for word in ("--product", name)), *ALLOW)


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("narrower_grain", "lose 3 published rows that its key (id) does not tell apart"),
        ("repeating_key", "from 5 rows to 2"),
        ("second_grain", "move 1 published keys"),
        ("to_replace", "as it goes from `mode: window` to `replace`"),
        ("other_column", "count days by shipped, where its history counts them by day"),
        ("renamed_column", "fill sold_on from day"),
    ],
)
def test_a_change_that_would_cost_history_holds(nights, name, words):
    held = nights[2][name]
    assert held.decision == "hold" and words in held["message"], held


@pytest.mark.parametrize("name", ["renamed_column", "date_to_time", "date_to_naive_time"])
def test_rows_stay_in_their_days(nights, name):
    shop, _, _, shown, allowed = nights
    assert (allowed[name].decision, shop.ids(name)) == ("publish", [1, 3, 4, 5]), allowed[name]
    assert shown[name] == shop.published(name)
    tuesday = "sold_on = '2026-03-03'" if name == "renamed_column" else "day = '2026-03-03 06:00:00+00'"
    assert shop.rows(f"main_dw_curated.{name}", "id", tuesday) == [(3,), (4,)]


def test_a_rollback_gives_the_days_back_as_they_were(nights):
    shop = nights[0]
    assert shop.gate("enforce", "--product", "to_replace", "--allow", "shrink", "--allow", "rewind", "--reason", "agreed").code == 0
    assert shop.status("to_replace") == [(MON, True, "publish")]
    for name in ("to_replace", "date_to_time"):
        assert shop.gate("rollback", name, "--reason", "a mistake").code == 0
        assert shop.published(name) == [tuple(row.values()) for row in BOTH_DAYS]
    assert [row[:2] for row in shop.status("to_replace")] == [(MON, True), (TUE, True)]


def test_a_key_that_history_lacks_holds_until_it_is_filled(nights):
    shop, held = nights[0], nights[4]["wider_grain"]
    assert held.decision == "hold" and "by shop, which 2 published rows lack" in held["message"]
    shop.sql("alter table main_dw_curated.wider_grain add column shop text; update main_dw_curated.wider_grain set shop = 'uk'")
    assert shop.night(MON, "--select", "wider_grain", **ZONE).code == 0
    assert shop.ids("wider_grain") == [1, 2]


def test_each_row_without_a_date_is_reported_once(nights):
    shop, first, second, *_ = nights
    for name in ("undated", "below_a_view"):
        assert [night[name].outcome("in_window") for night in (first, second)] == [("warn", 2), ("warn", 1)]
    assert [finding["check"] for finding in first["to_replace"]["findings"]] == []
    assert shop.status("undated")[0] == (date(2026, 2, 1), True, "adopt")


def test_a_post_hook_may_not_change_what_was_judged(duck):
    change = "update {{ this }} set amount = -1"
    hooks = {"inside": change, "after": {"sql": change, "transaction": False}, "idle": f"{change} where id > 2"}
    for name, hook in hooks.items():
        duck.table(name, numbered(2), KEY, publish=None, post_hook=hook)
    reply = duck.night()
    assert [reply[name].decision for name in hooks] == ["hold", "hold", "publish"]
    assert "a post-hook changed values" in reply["inside"]["message"] and duck.kept("after__stamp") == []
