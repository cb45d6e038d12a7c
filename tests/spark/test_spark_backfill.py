"""Several nights in one process, and the guard against taking them in the wrong order."""

from workshop import KEY, MERGE, MON, TUE, in_window, one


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
