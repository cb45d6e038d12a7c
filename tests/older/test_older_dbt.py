"""What `make test-older` runs on each earlier release of dbt that is supported."""

import sys
from pathlib import Path

from test_fingerprints import test_fingerprints_and_slots_never_change  # noqa: F401
from test_selftest import causes
from workshop import KEY, MON, numbered, select_from


def test_the_selftest_passes(duck):
    reply = duck.gate("selftest")
    assert (reply.code, causes(reply)) == (0, {})


def test_it_builds_as_an_outside_dbt(duck):
    duck.table("orders", numbered(2), KEY)
    duck.model("follower", sql=select_from("ref('orders')"), materialized="table", product=None)
    reply = duck.night(MON, "--select", "orders+", "--dbt", Path(sys.executable).with_name("dbt"))
    assert (reply.code, duck.ids("orders"), duck.rows("main_dw.follower", "id")) == (0, [1, 2], [(1,), (2,)])
    assert "OK created sql gated model" in reply.err
    assert "model.shop.follower" not in [result["unique_id"] for result in duck.dbt_results()]
