"""What earlier releases stored opens whole."""

import pytest
from upgrade import FORMAT_1, earlier_release, play_upgrade, play_upgrade_of_format_2
from workshop import ANY_SHARE, KEY, MERGE, MON, ROOT, in_window, must, numbered, one, raw, select_from

pytestmark = pytest.mark.long


def test_a_warehouse_of_format_1(shop, tmp_path):
    play_upgrade(shop, tmp_path)


def test_a_warehouse_of_format_2(shop, tmp_path):
    play_upgrade_of_format_2(shop, tmp_path)


def test_an_old_candidate_is_not_history_and_an_upgrade_can_be_allowed(duck, tmp_path):
    past_mark = select_from(raw("facts"), "where id > {{ dbt_gate.watermark('id', '0') }}")
    with earlier_release(FORMAT_1, duck, tmp_path):
        duck.load("facts", numbered(3, day=MON) + one(9, day=MON, amount=0))
        duck.model("never_published", KEY, must("id > 1"), sql=past_mark, publish=MERGE, schema=None)
        duck.model("parent", KEY, sql=in_window("facts"), publish=MERGE, schema=None)
        duck.model("sums", sql=select_from("ref('parent')"), product=None, materialized="incremental")
        assert duck.night().code == 1

    duck.write("macros/dbt_gate.sql", (ROOT / "starter/dbt_gate.sql").read_text())
    duck.model("never_published", KEY, must("amount > 0"), ANY_SHARE, sql=past_mark, publish=MERGE, schema=None)
    duck.model("parent", KEY, sql=in_window("facts"), publish=MERGE)
    reply = duck.night()
    assert (reply["never_published"].decision, duck.rows("main_dw.never_published", "id")) == ("publish", [(1,), (2,), (3,)])
    assert "sums reads parent through ref()" in reply["parent"]["message"]
    assert duck.gate("enforce", "--product", "parent", "--allow", "upgrade", "--reason", "it filters").code == 0
    assert duck.night(MON, "--select", "parent+").code == 0
