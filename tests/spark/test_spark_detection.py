"""The tests that remember, change feeds and a column of many ids, on Spark. All share two nights."""

from datetime import timedelta

import pytest
from test_prohibited_fields import FOUND
from workshop import KEY, MERGE, MON, raw, rule, select_from

FORMS = [note for case in ("form_bodies", "beside_a_name_or_expiry", "track_data", "other_gaps", "five_groups") for note in FOUND[case][0]]
#: Twenty rows a day, of which France's half is missing from Monday on.
ORDERS = f"""
select *
from (
    select date_sub(date '{MON}', cast(id % 15 as int)) as day, if(id % 2 = 0, 'UK', 'France') as country, id % 7 as amount
    from range(300)
)
where {{{{ dbt_gate.in_window('day') }}}} and (day < date '{MON}' or country = 'UK')"""


def changes(*rows):
    return [{"id": id, "lsn": lsn, "op": op} for id, lsn, op in rows]


@pytest.fixture(scope="module")
def shop(new_spark_shop):
    shop = new_spark_shop()
    tests = rule("volume", day="day", by=["country"]), rule("distribution", day="day", columns=["country", "amount"])
    shop.model("orders", *tests, sql=ORDERS, materialized="view")
    log = rule("change_log", key=["id"], position="lsn", operation="op")
    first = changes((1, 100, "c"), (2, 100, "c"), (3, None, "r"), (4, 100, "d"))
    shop.table("accounts", first, KEY, log, publish=MERGE | {"delete_when": "op = 'd'"})
    first_night = shop.night(MON - timedelta(14), days=14)
    assert first_night.code == 0, first_night

    shop.load("accounts", changes((1, 200, "d"), (2, 100, "c")))
    shop.load("notes", [{"note": note} for note in FORMS])
    ids = "select id + 4100000000000000 as order_id, cast(null as string) as note from range(60000)"
    shop.model(
        "notes", rule("prohibited_fields"), sql=f"{ids} union all select null, * from ({select_from(raw('notes'))})", materialized="view"
    )
    worded = "select 'parcel ' || (4000000000000000 + id * 19000000019) || ' shipped' as note from range(1, 521)"
    shop.model("worded", rule("prohibited_fields"), sql=worded, materialized="view")
    shop.monday = shop.night(MON)
    return shop


def test_a_silent_group_and_a_lost_category_warn(shop):
    assert "By country, 1 of 2 groups are outside" in shop.monday["orders"].finding("volume")["message"]
    assert "has lost a category" in shop.monday["orders"].finding("distribution")["message"]


def test_a_delete_removes_its_key(shop):
    assert shop.ids("accounts") == [2, 3], shop.monday["accounts"]


def test_cards_are_found_beside_many_ids(shop):
    assert shop.monday["notes"].outcome("prohibited_fields") == ("fail", len(FORMS))


def test_ids_in_sentences_pass(shop):
    assert shop.monday["worded"].outcome("prohibited_fields") == ("pass", 0)
