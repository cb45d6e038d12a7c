"""Several nights in one process, and the guard against taking them in the wrong order."""

from workshop import DAILY, KEY, MERGE, MON, TUE, in_window, one


def test_a_backfill_publishes_day_by_day_and_does_not_rewind(new_spark_shop):
    shop = new_spark_shop()
    # The metastore keeps names in lower case.
    shop.profile(schema="Main_DW")
    shop.table("state", one(1, day=MON) + one(2, day=MON) + one(1, day=TUE, amount=7), KEY, publish=MERGE, sql=in_window("state"))
    assert shop.gate("backfill", "state", "--from", MON, "--to", TUE).code == 0
    assert shop.published("state") == [(1, 7, TUE), (2, 10, MON)]

    again = shop.night(MON)["state"]
    assert again.decision == "hold" and "--allow rewind" in again["message"]
    assert shop.published("state") == [(1, 7, TUE), (2, 10, MON)]


def test_a_renamed_window_column_is_filled_in_earlier_days(new_spark_shop):
    shop = new_spark_shop()
    shop.table("days", one(1, day=MON), publish=DAILY, sql=in_window("days"))
    assert shop.night(MON).code == 0
    shop.table("days", one(2, sold_on=TUE), publish={"mode": "window", "column": "sold_on"}, sql=in_window("days", "sold_on"))
    reply = shop.night(TUE, "--product", "days", "--allow", "schema-change", "--reason", "agreed")
    assert (reply.code, shop.published("days", "id, sold_on")) == (0, [(1, MON), (2, TUE)]), reply.out
