"""Where dbt's strategy can touch more rows than those with the batch's keys, it gets the whole table."""

import pytest
from twins import PLAIN, Twins
from workshop import one, raw, select_from

pytestmark = pytest.mark.long


def test_a_predicate_with_an_or_and_a_null_key_reach_what_they_do_under_dbt(pg):
    twins = Twins(pg)
    for side in (pg, twins.plain):
        side.settings(flags={"enable_truthy_nulls_equals_macro": True})
    sql = select_from(raw("facts"))
    twins.model("loose", f"{sql} where id > 0", "incremental", unique_key="id", incremental_predicates=["amount = 0 or amount = 1"])
    twins.model("null_key", sql, "incremental", unique_key="id", incremental_strategy="merge")
    for rows in (one(1, amount=1) + one(2) + one(None, amount=5), one(2, amount=11) + one(None, amount=6)):
        twins.load("facts", rows)
        assert (pg.gate("build").code, twins.run_plain()) == (0, set())

    assert pg.rows("main_dw.null_key", "amount", "id is null") == [(6,)]
    assert pg.rows("main_dw.loose", "id", "id = 1") == []
    assert twins.relations() == twins.relations(PLAIN)
