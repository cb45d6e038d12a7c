"""What a person has changed in the warehouse is never overwritten or trusted unnoticed."""

import pytest
from workshop import KEY, TUE, numbered

pytestmark = pytest.mark.long
ORDERS = "main_dw_curated.orders"


def test_a_row_deleted_since_the_strategy_ran_is_not_brought_back(duck):
    duck.table("orders", numbered(3), publish=True, materialized="incremental", unique_key="id", incremental_strategy="merge")
    assert duck.night().code == 0
    duck.load("orders", numbered(3, amount=11))
    assert duck.dbt("build", day=TUE).code == 0
    duck.sql(f"delete from {ORDERS} where id = 1")

    assert "Someone has changed the rows" in duck.gate("enforce")["orders"]["message"]
    assert duck.published("orders") == [(2, 10), (3, 10)]


def test_an_evidence_table_with_two_rows_does_not_count(duck):
    duck.table("orders", numbered(2), KEY)
    assert duck.dbt("build").code == 0
    (evidence,) = (table for table in duck.tables() if "dbt_test__audit" in table)
    duck.sql(f"insert into {evidence} select * from {evidence}")

    assert (duck.gate("enforce").code, duck.ids("orders")) == (2, [])


def test_a_rollback_keeps_a_column_that_was_added_and_stops_at_a_table_that_was_replaced(duck):
    duck.table("orders", numbered(2), KEY)
    assert duck.night().code == 0
    duck.load("orders", numbered(3))
    assert duck.night(TUE).code == 0
    duck.sql(f"alter table {ORDERS} add column note text default 'mine'")
    assert duck.gate("rollback", "orders", "--reason", "too soon").code == 0
    assert duck.published("orders") == [(1, 10, "mine"), (2, 10, "mine")]

    duck.sql(f"create or replace table {ORDERS} as select 7 as id, 70 as amount")
    assert duck.gate("adopt", "orders").code == 0
    assert "has been replaced since" in duck.gate("rollback", "orders", "--reason", "too soon").json["error"]
    assert duck.published("orders") == [(7, 70)]
