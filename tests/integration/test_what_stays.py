"""Rows, rejections and allowances that a publish, a hold or a rollback must leave alone."""

import pytest
from workshop import ANY_SHARE, DAILY, KEY, MERGE, MON, TUE, WED, in_window, must, numbered, one, select_from

from dbt_gate.publish.difference import MANY
from dbt_gate.warehouse.transactional import FEW_ROWS

pytestmark = pytest.mark.long


def test_an_unchanged_row_keeps_a_column_that_the_batch_lacks_though_nearly_all_others_change(duck):
    rows = f"select range as id, %s from range({2 * max(MANY, FEW_ROWS)})"
    duck.model("orders", KEY, sql=rows % "10 as amount, 'kept' as note", publish=MERGE)
    assert duck.night().code == 0
    duck.model("orders", KEY, sql=rows % "if(range = 0, 10, 11) as amount", publish=MERGE)
    assert duck.night(TUE, "--product", "orders", "--allow", "schema-change", "--reason", "no more notes").code == 0
    assert duck.rows("main_dw_curated.orders", "id, note", "note is not null") == [(0, "kept")]


def test_a_rollback_keeps_what_was_rejected(duck):
    duck.table("orders", numbered(2) + one(3, amount=0) + one(4, amount=0), KEY, must("amount > 0"), ANY_SHARE)
    assert duck.night().code == 0
    assert duck.gate("quarantine", "reject", "orders", "--where", "id = 3", "--reason", "a test order").code == 0
    assert duck.gate("rollback", "orders", "--reason", "too soon").code == 0
    assert duck.kept("orders__queue", "id, _gate_state") == [(3, "rejected")]


def test_an_allowance_outlasts_a_hold(duck):
    duck.table("orders", numbered(9))
    assert duck.night().code == 0
    assert duck.gate("allow", "orders", "shrink", "--reason", "old orders are archived").code == 0
    duck.load("orders", numbered(2))
    duck.write("tests/fails.sql", select_from("ref('orders')"))
    assert duck.night(TUE).code == 1
    (duck.folder / "tests/fails.sql").unlink()
    assert (duck.night(WED).code, duck.ids("orders")) == (0, [1, 2])


def test_a_model_with_a_published_ones_alias_in_another_schema_is_read_as_itself(duck):
    duck.table("orders", numbered(2), product="sales")
    duck.model("archived", sql="select 7 as id", alias="orders", materialized="table", product=None)
    duck.model(
        "joined", sql="select id from {{ ref('orders') }} union all " + select_from("ref('archived')"), publish=True, product="sales"
    )
    assert (duck.night().code, duck.ids("joined")) == (0, [1, 2, 7])


def test_history_without_a_date_is_in_the_next_version(duck):
    duck.sql(
        "create schema main_dw_curated; create table main_dw_curated.orders as select 9 as id, 10 as amount, cast(null as date) as day"
    )
    duck.table("orders", one(1, day=MON), sql=in_window("orders"), publish=DAILY, product="sales")
    duck.model("copy", sql=select_from("ref('orders')"), materialized="table", publish=True, product="sales")
    assert (duck.night().code, duck.ids("orders"), duck.ids("copy")) == (0, [1, 9], [1, 9])


def test_a_batch_is_added_once_though_its_product_is_published_again(duck):
    duck.table("log", numbered(2), publish=True, materialized="incremental", product="sales")
    duck.table("prices", numbered(2), product="sales")
    assert [duck.night(day).code for day in (MON, TUE)] == [0, 0]
    assert (duck.night(TUE, "--select", "prices").code, duck.ids("log")) == (0, [1, 1, 2, 2])


def test_a_held_rerun_leaves_its_day_published(duck):
    duck.table("orders", one(1, day=MON), must("amount > 0"), sql=in_window("orders"), publish=DAILY)
    assert duck.night().code == 0
    duck.load("orders", one(1, day=MON, amount=0))
    assert (duck.night().code, duck.status("orders")) == (1, [(MON, True, "hold")])


def test_a_changed_row_has_no_old_value_in_a_column_that_the_batch_lacks(pg):
    pg.table("orders", numbered(2, note="old"), KEY, publish=MERGE)
    assert pg.night().code == 0
    pg.load("orders", one(2, amount=11))
    assert pg.night(TUE, "--product", "orders", "--allow", "schema-change", "--reason", "no more notes").code == 0
    assert pg.published("orders") == [(1, 10, "old"), (2, 11, None)]
