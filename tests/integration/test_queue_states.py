"""When a queue row opens, stays open or ends, and when a repair can end."""

import pytest
from workshop import ANY_SHARE, KEY, MERGE, MON, TUE, WED, in_window, must, numbered, one, raw, select_from

pytestmark = pytest.mark.long
POSITIVE, WHY = must("amount > 0"), ("--reason", "agreed")


def test_a_released_row_that_goes_bad_again_is_open_again(duck):
    duck.table("orders", numbered(3) + one(4, amount=0), KEY, POSITIVE, ANY_SHARE)
    for day, amount, state in ((MON, 0, "open"), (TUE, 10, "released"), (WED, 0, "open")):
        duck.load("orders", numbered(3) + one(4, amount=amount))
        assert (duck.night(day).code, duck.kept("orders__queue", "id, _gate_state")) == (0, [(4, state)])


def test_an_earlier_days_version_does_not_release_a_later_days_row(duck):
    rows = one(1, day=MON) + one(1, day=WED, amount=0) + one(2, day=WED)
    duck.table("orders", rows, KEY, POSITIVE, ANY_SHARE, sql=in_window("orders"), publish=MERGE)
    assert duck.night(WED).code == 0
    assert duck.night(MON, "--product", "orders", "--allow", "rewind", *WHY).code == 0

    assert duck.kept("orders__queue", "id, day, _gate_state") == [(1, WED, "open")]


def test_a_purge_ends_the_repair_of_its_row(duck):
    duck.table("orders", numbered(2) + one(3, amount=0), KEY, POSITIVE, ANY_SHARE)
    assert duck.night().code == 0
    assert duck.gate("quarantine", "repair", "orders", "--where", "id = 3", "--set", "amount=7", *WHY).code == 0
    assert duck.gate("quarantine", "purge", "orders", "--where", "id = 3", *WHY).code == 0

    assert duck.kept("orders__repairs", "distinct _gate_state") == [("withdrawn",)]


def test_a_repair_whose_row_cannot_be_told_from_another_is_not_withdrawn(duck):
    past_mark = select_from(raw("log"), "{% if is_incremental() %} where id > (select max(id) from {{ this }}) {% endif %}")
    duck.table("log", one(1, amount=0) + one(1, amount=7), POSITIVE, ANY_SHARE, sql=past_mark, publish=True, materialized="incremental")
    assert duck.night().code == 0
    assert duck.gate("quarantine", "repair", "log", "--where", "amount = 0", "--set", "amount=7", *WHY).code == 0
    assert (duck.night(TUE).code, duck.published("log")) == (0, [(1, 7), (1, 7)])

    assert "cannot be told from others" in duck.gate("quarantine", "withdraw", "log", "--where", "id = 1", *WHY).json["error"]


def test_a_bad_row_of_a_held_night_reaches_the_queue_with_the_kept_rows(duck):
    duck.table("log", numbered(1), POSITIVE, ANY_SHARE, publish=True, materialized="incremental")
    assert duck.night().code == 0
    duck.load("log", one(2) + one(3, amount=0))
    duck.write("tests/fails.sql", select_from("ref('log')"))
    assert duck.night(TUE).code == 1
    (duck.folder / "tests/fails.sql").unlink()
    duck.load("log", one(4))

    assert (duck.night(WED, "--keep-held-rows").code, duck.ids("log"), duck.kept("log__queue", "id")) == (0, [1, 2, 4], [(3,)])
