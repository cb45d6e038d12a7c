"""What dbt-snowflake's configs and Snowflake's own types mean for a gated model. The emulator keeps few, so most are read in its log."""

import re
from decimal import Decimal

import pytest
from workshop import ANY_SHARE, KEY, MON, TUE, must, numbered, one, rule

HEADER = "alter session unset timezone, date_output_format;"
STORAGE = {"cluster_by": ["id", "amount"], "automatic_clustering": True, "table_tag": "team = 'sales'", "snowflake_warehouse": "large"}


def flag(shop, name, rows, *tests, materialized="table", **config):
    shop.table(name, rows, *tests, publish=True, materialized=materialized, **config)


@pytest.fixture(scope="module")
def shop(new_snowflake_shop, emulator):
    shop = new_snowflake_shop()
    shop.sql("create schema main_dw_curated")
    for name in ("dynamic_one", "hybrid_one"):
        shop.sql(f"create table main_dw_curated.{name} (id int)")
        flag(shop, name, numbered(1))
    flag(shop, "stored", numbered(2) + one(3, amount=0), KEY, must("amount > 0"), ANY_SHARE, row_access_policy="by_id on (id)", **STORAGE)
    flag(shop, "hidden", numbered(2), row_access_policy="hiding on (id)")
    flag(shop, "permanent", numbered(2), transient=False)
    flag(shop, "total", one(1, amount=Decimal("9.5")), types={"amount": "number(3,1)"})
    names = [{"code": "abc", "amount": 1}, {"code": "ABC", "amount": 2}, {"code": "x", "amount": 3}]
    flag(shop, "names", names, rule("grain", key=["code"]), types={"code": "varchar collate 'en-ci'"})
    shop.load("vectors", numbered(2))
    shop.sql("create table raw.places as select id, cast([id, 2, 3] as vector(float, 3)) as place from raw.vectors")
    shop.declare_source("places", None)
    shop.model("places", KEY, publish=True, materialized="table")

    shop.monday = shop.night(MON)
    shop.monday_sent = emulator.new_statements()
    assert [each["faults"] for each in shop.monday_sent if each["faults"]] == []
    return shop


def matching(statements, pattern):
    return [found[0] for each in statements if (found := re.search(pattern, " ".join(each["sql"].split())))]


def test_storage_is_on_the_published_table(shop):
    assert shop.monday["stored"].decision == "publish", shop.monday["stored"]["message"]
    altering = [each for each in shop.monday_sent if each["verb"] == "alter"]
    changes = matching(altering, r"(?<=main_dw_curated.stored )(add row|set tag|cluster by|resume).*")
    assert changes == ["add row access policy by_id on (id)", "set tag team = 'sales'", "cluster by (id, amount)", "resume recluster"]
    assert matching(shop.monday_sent, "with row access policy") == []


def test_a_table_is_transient_unless_its_model_says_otherwise_and_so_is_every_copy_of_rows(shop):
    permanent = {made.split(".")[-1] for made in matching(shop.monday_sent, r"^create (or replace )?table \S+main_dw\S+")}
    assert {"permanent", "runs"} <= permanent
    assert [name for name in permanent if name.startswith("stored")] == []


def test_the_publish_runs_on_the_models_warehouse(shop):
    order = matching(shop.monday_sent, r"use warehouse \S+|insert into \S+main_dw_curated.(stored|total)\b")
    assert [each.split(".")[-1] for each in order[-4:]] == ["use warehouse large", "stored", 'use warehouse "WH"', "total"]


def test_a_dynamic_or_hybrid_table_is_refused(shop):
    for kind in ("dynamic", "hybrid"):
        assert f"is a {kind} table" in shop.monday[f"{kind}_one"]["message"]


def test_the_grain_honours_a_collation(shop):
    assert shop.monday["names"].outcome("grain") == ("fail", 2)


def test_a_vector_is_cast_to_an_array_alone(shop):
    assert shop.ids("places") == [1, 2], shop.monday["places"]
    assert set(matching(shop.monday_sent, r'(?<="PLACE" as )\w+(?=\))')) == {"array"}


def test_precision_changes_in_place_a_policy_is_swapped_and_hidden_rows_hold(shop, emulator):
    shop.load("total", one(1, amount=Decimal("100.5")), amount="number(4,1)")
    shop.sql("alter table main_dw_curated.total add row access policy by_hand on (id)")
    flag(shop, "stored", numbered(3), KEY, row_access_policy="by_amount on (amount)", sql_header=HEADER)
    reply = shop.night(TUE, "--select", "total", "stored", "hidden")
    assert (shop.published("total"), shop.columns("main_dw_curated.total")[1]) == ([(1, Decimal("100.5"))], ("AMOUNT", "NUMBER(4,1)"))
    assert (reply["stored"].decision, reply["hidden"].decision) == ("publish", "hold")
    assert "hides 1 rows" in reply["hidden"]["message"]

    assert shop.gate("rollback", "total", "--reason", "too much").code == 0
    assert (shop.published("total"), shop.columns("main_dw_curated.total")[1]) == ([(1, Decimal("9.5"))], ("AMOUNT", "NUMBER(3,1)"))
    sent = emulator.new_statements()
    assert matching(sent, r"^create .*table \S+main_dw_curated.total") == []
    assert len(matching(sent, "drop row access policy BY_ID, add row access policy by_amount")) == 1
    assert len(matching(sent, "alter session unset timezone")) == 1
