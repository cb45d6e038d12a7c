"""Change feeds as connectors write them, on PostgreSQL. The example runs on DuckDB."""

from datetime import datetime

import pytest
from workshop import ANY_SHARE, APPEND, KEY, MERGE, MON, REPLACE, TUE, rule, select_from

PLACEHOLDER = "__debezium_unavailable_value"
QUARANTINE = {"meta": {"gate_on_fail": "quarantine"}}
LOG = rule("change_log", QUARANTINE, key=["id"], position="lsn", operation="op")
DELETING = MERGE | {"delete_when": "op = 'd' -- Debezium's"}
#: Each with the reason for which it is set aside.
DEBEZIUM = [
    ({"id": 1, "lsn": None, "op": "r"}, None),
    ({"id": 2, "lsn": None, "op": "u"}, "bad position"),
    ({"id": 3, "lsn": 200, "op": "u", "terms": PLACEHOLDER}, "unavailable value"),
    ({"id": 4, "lsn": 200, "op": "u", "doc": f'"{PLACEHOLDER}"'}, "unavailable value"),
    ({"id": 5, "lsn": 200, "op": "d", "terms": PLACEHOLDER}, None),
    ({"id": 6, "lsn": 200, "op": "u", "terms": f"what is {PLACEHOLDER}?"}, None),
]


def change(id, lsn, op="u", **columns):
    return {"id": id, "lsn": lsn, "op": op, "terms": "long", "doc": "{}"} | columns


def synced(*hours):
    return [{"id": id, "synced": hour and datetime(2026, 3, 2, hour)} for id, hour in enumerate(hours)]


@pytest.fixture(scope="module")
def story(new_workshop):
    shop = new_workshop("postgres")
    shop.table("current", [change(id, 100, "c") for id in range(1, 7)], KEY, LOG, ANY_SHARE, publish=MERGE, types={"doc": "json"})
    shop.table("history", [change(1, 100, "c")], rule("grain", key=["id", "lsn"]), LOG, ANY_SHARE, publish=APPEND)
    shop.table("retyped", [change(str(id), "0/64", terms="5") for id in (1, 2, 3, 4)], KEY, LOG, ANY_SHARE, publish=MERGE)
    by_time = rule("change_log", QUARANTINE, key=["id"], position="synced", operation=False, snapshot_when="id = 2")
    shop.table("by_time", synced(9, 9), KEY, by_time, ANY_SHARE, publish=MERGE)
    first = [change(id, 100, "c") for id in (1, 2, 3, 4)] + [change(5, 100, "d")]
    for name in ("deleting", "emptied"):
        shop.table(name, first, KEY, publish=DELETING)
    shop.model("left", sql=select_from("ref('deleting')"), publish=REPLACE, product="deleting")
    monday = shop.night(MON)
    shop.first_ids = shop.ids("deleting"), shop.ids("left")
    assert monday.code == 0, monday.out

    shop.load("current", [change(**row) for row, _ in DEBEZIUM], doc="json")
    shop.load("history", [change(1, 200, terms=PLACEHOLDER)])
    retyped = [change(1, 99, terms=5), change(2, 100, terms=5), change(3, 100, terms=6), change(4, 101, terms=5)]
    shop.load("retyped", retyped, terms="numeric(9,2)")
    shop.load("by_time", synced(8, 10, None, None))
    shop.load("deleting", [change(1, 200, "d"), change(2, 200, None), change(6, 200, "c"), change(7, 200, "d")])
    shop.load("emptied", [change(id, 200, "d") for id in (1, 2, 3)])
    shop.tuesday = shop.night(TUE)
    return shop


def set_aside(shop, model):
    return shop.kept(f"{model}__quarantine", "id, _gate_reason")


def test_a_snapshot_needs_no_position_and_a_placeholder_overwrites_nothing(story):
    assert set_aside(story, "current") == [(row["id"], reason) for row, reason in DEBEZIUM if reason]
    assert (3, "long") in story.published("current", "id, terms")


def test_a_history_keeps_the_placeholder(story):
    assert story.published("history", "lsn, terms") == [(100, "long"), (200, PLACEHOLDER)]


def test_a_key_a_position_and_a_value_that_stop_being_text_still_compare(story):
    assert set_aside(story, "retyped") == [(1, "position behind published"), (3, "repeated position")]


def test_a_feed_with_times_for_positions_and_no_operation(story):
    assert set_aside(story, "by_time") == [(0, "position behind published"), (3, "bad position")]


def test_a_delete_removes_its_key_from_the_table_and_the_next_version_and_can_be_rolled_back(story):
    assert story.first_ids == ([1, 2, 3, 4], [1, 2, 3, 4])
    assert story.ids("deleting") == story.ids("left") == [2, 3, 4, 6]
    assert story.gate("rollback", "deleting", "--reason", "test").code == 0
    assert story.published("deleting", "id, lsn") == [(id, 100) for id in (1, 2, 3, 4)]


def test_deleting_most_rows_holds_until_it_is_allowed(story):
    verdict = story.tuesday["emptied"]
    assert verdict.decision == "hold" and "from 4 rows to 1" in verdict["message"]
    assert story.gate("enforce", "--product", "emptied", "--allow", "shrink", "--reason", "test").code == 0
    assert story.ids("emptied") == [4]
