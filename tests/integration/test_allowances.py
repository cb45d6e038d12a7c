"""`--allow RULE`, where dbt would skip the models below the failed test."""

from workshop import MON, REPLACE, numbered, rule, select_from

TOTAL = rule("reconciles", amount="amount", expected=1)
ALLOW = ("--product", "sales", "--allow", "reconciles", "--reason", "the ledger is late")


def test_a_failed_rule_is_published_on_the_record_for_one_build(duck):
    duck.table("orders", numbered(3), TOTAL, product="sales")
    duck.model("totals", sql=select_from("ref('orders')"), publish=REPLACE, product="sales")
    duck.model("report", sql=select_from("ref('totals')"), materialized="table", product=None)

    reply = duck.night(MON, *ALLOW)
    assert (reply.code, reply["sales"].outcome("reconciles")) == (0, ("warn", 1)), reply.out
    assert duck.rows("main_dw.report", "id") == [(1,), (2,), (3,)]
    ((allowed, reason, message),) = duck.kept("runs", "allowed, reason, message")
    assert (allowed, reason) == ("reconciles", "the ledger is late")
    assert "judged at 2026-03-03 05:00 UTC by gate_now" in message
    ((for_readers,),) = duck.rows("main_dw_curated.gate_status", "message")
    assert "Allowed: reconciles (the ledger is late)" in for_readers

    # The var that keeps dbt from skipping allows nothing.
    duck.load("orders", numbered(4))
    assert duck.dbt("build", gate_now=None, gate_allowed_tests=[reply["sales"].finding("reconciles")["test"]]).code == 0
    assert (duck.gate("enforce").code, duck.ids("totals")) == (1, [1, 2, 3])
    assert duck.kept("runs", "decision", "message not like '%gate_now%'") == [("hold",)]
