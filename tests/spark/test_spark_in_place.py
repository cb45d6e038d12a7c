"""A live project is gated in place, and a project of the first release is upgraded."""

import pytest
from test_spark_kills import Killed, after_each_write
from upgrade import play_upgrade
from workshop import numbered, one, raw, rule, select_from

from dbt_gate.publish import versioned
from dbt_gate.warehouse import lease
from dbt_gate.warehouse.spark import Spark

NEW_ROWS = select_from(raw("facts"), "{% if is_incremental() %} where id > (select max(id) from {{ this }}) {% endif %}")


def ids(shop, name):
    return [id for (id,) in shop.rows(f"main_dw.{name}", "id")]


def test_a_live_project_joins_the_gate_and_leaves_it(new_spark_shop, monkeypatch):
    monkeypatch.setattr(lease, "LEASE_SECONDS", 4)
    shop = new_spark_shop()
    shop.load("facts", numbered(2))
    shop.model("log", sql=NEW_ROWS, product=None, materialized="incremental", file_format="parquet")
    shop.model("live", sql="select log.id from {{ ref('log') }}", product=None, materialized="view")
    shop.model("report", sql=select_from("ref('live')"), product=None, materialized="table")
    assert shop.dbt("run").code == 0

    shop.load("facts", one(3))
    shop.model(
        "log", sql=NEW_ROWS, publish=True, materialized="incremental", file_format="parquet", schema=None, columns={"id": ["unique"]}
    )
    shop.model("live", sql="select log.id from {{ ref('log') }}", publish=True, schema=None, product="log")
    built = shop.dbt("build")
    assert built.code == 0, built.out
    assert ids(shop, "log") == ids(shop, "report") == [1, 2]

    def kill_between_table_and_view(step):
        if step == "drop table main_dw.log":
            raise Killed

    with after_each_write(kill_between_table_and_view), pytest.raises(Killed):
        shop.gate("enforce")
    with monkeypatch.context() as patch:
        sent_twice(patch)
        reply = shop.gate("enforce")
    assert reply.code == 0, reply.out
    assert ids(shop, "log") == ids(shop, "live") == ids(shop, "report") == [1, 2, 3]
    assert (shop.kept("log", "id"), shop.decisions("log")) == ([(1,), (2,), (3,)], ["publish"])

    shop.load("facts", one(4))
    shop.model("log", sql=NEW_ROWS, product=None, materialized="incremental", file_format="parquet")
    assert shop.dbt("run", "--select", "log").code == 0
    assert ids(shop, "log") == [1, 2, 3, 4]


def sent_twice(patch):
    """As dbt-spark's Thrift method does with a statement whose answer was lost."""
    fetch = Spark.fetch

    def twice(engine, sql):
        if sql.startswith("insert"):
            fetch(engine, sql)
        return fetch(engine, sql)

    patch.setattr(Spark, "may_resend", True)
    patch.setattr(Spark, "fetch", twice)


def test_several_publishes_are_kept_but_for_one_with_a_prohibited_value(new_spark_shop, monkeypatch):
    monkeypatch.setattr(versioned, "GRACE_SECONDS", 0)
    shop, card = new_spark_shop(), "5555555555554444"
    for note in (f"card {card}", "masked"):
        shop.table("notes", one(1, note=note))
        assert shop.night().code == 0
    for note in ("third", "fourth"):
        shop.table("notes", one(1, note=note), rule("prohibited_fields"))
        assert shop.night().code == 0
    assert shop.holders_of(card) == []

    assert "is gone" in shop.gate("rollback", "notes", "--to", "1", "--reason", "wrong").json["error"]
    assert shop.gate("rollback", "notes", "--to", "2", "--reason", "wrong").code == 0
    assert shop.published("notes", "note") == [("masked",)]


def test_a_warehouse_of_format_1(new_spark_shop, tmp_path):
    play_upgrade(new_spark_shop(), tmp_path, has_queue=False)
