"""A team's first days: names as Snowflake keeps them, tables that are taken over, the queue, changed columns, and going back.

The tests share one project, and follow each other.
"""

import csv
import hashlib
from datetime import datetime, timezone
from decimal import Decimal

import pytest
from workshop import ANY_SHARE, APPEND, DAILY, KEY, MERGE, MON, REPLACE, TUE, in_window, must, numbered, one, raw, rule, select_from

POSITIVE = must("amount > 0")
PERSON, AWKWARD = "erase.me@x.org", "it's \\ 100%'); drop table x; -- $$"
BERLIN = {"gate_timezone": "Europe/Berlin"}
#: Monday in Berlin is from 23:00 on Sunday to 23:00 on Monday, in UTC. The emulator's sessions are in Los Angeles.
TIMES = {1: "2026-03-01 22:59:59", 2: "2026-03-01 23:00:00", 3: "2026-03-02 22:59:59.5", 4: "2026-03-02 23:00:00"}
ORDERS = [
    {"id": id, "amount": amount, "day": MON, '"Placed By"': who, '"note"': None, "value": 0.1 + 0.2}
    for id, amount, who in [(1, 10, "a"), (2, 10, "b"), (3, 0, "c"), (4, 0, "d"), (5, 0, PERSON), (6, 0, "f")]
]


def orders(shop, readers):
    tests = rule("grain", key=["id"], ignore=["note"]), POSITIVE, must("\"Placed By\" <> ''"), ANY_SHARE
    config = {"grants": {"select": readers}, "persist_docs": {"relation": True, "columns": True}}
    shop.model(
        "Orders", *tests, sql=in_window("orders"), publish=DAILY, product="orders", columns={"id": {"description": "Its number."}}, **config
    )
    file = shop.folder / "models/Orders.yml"
    file.write_text(file.read_text() + "  description: What was sold.\n")


@pytest.fixture(scope="module")
def shop(new_snowflake_shop):
    shop = new_snowflake_shop()
    for role in ("finance", "intern", "by_hand"):
        shop.sql(f"create role {role}")
    shop.sql(f"grant usage on future schemas in database {shop.warehouse.database} to role finance")
    shop.load("orders", ORDERS, **{'"Placed By"': "varchar(20)"})
    orders(shop, ["finance", "intern"])
    shop.model("revenue", sql="select sum(amount) as total from {{ ref('Orders') }}", product=None, materialized="table")

    for name, kind, offset in [("clocks", "timestamp_ntz", ""), ("moments", "timestamp_tz", "+00:00")]:
        rows = [{"id": id, "seen": time + offset} for id, time in TIMES.items()]
        shop.table(name, rows, types={"seen": kind}, sql=in_window(name, "seen"), publish={"mode": "window", "column": "seen"})

    shop.sql("create schema main_dw_curated")
    shop.sql("create table main_dw_curated.was_table (id int, amount int, kind varchar(1)) comment = 'By dbt.'")
    shop.sql("insert into main_dw_curated.was_table values (1, 5, 'a'), (9, 5, 'a')")
    shop.sql("create view main_dw_curated.was_view as select 9 as id, 5 as amount")
    for name in ("was_table", "was_view"):
        shop.sql(f"grant select on main_dw_curated.{name} to by_hand")
    shop.table("was_table", numbered(2, kind="longer"), KEY, publish=MERGE)
    shop.table("was_view", numbered(2), KEY, publish=REPLACE)

    stream = select_from(raw("stream"), "{% if is_incremental() %} where id > (select max(id) from {{ this }}) {% endif %}")
    shop.table("stream", one(1, amount=0) * 2 + one(2), POSITIVE, ANY_SHARE, publish=True, materialized="incremental", sql=stream)
    shop.table("log", numbered(2), KEY, publish=APPEND)
    shop.table("whole", numbered(3), publish=REPLACE)
    shop.monday = shop.night(MON, **BERLIN)
    assert shop.monday.code == 0, shop.monday.out
    return shop


def mend(shop, verb, model, *arguments):
    reply = shop.gate("quarantine", verb, model, *arguments, "--reason", "checked with the shop")
    assert reply.code == 0, reply.out
    return reply.json


def comment_on(shop, name):
    return shop.sql(f"select comment from information_schema.tables where table_schema = 'MAIN_DW_CURATED' and table_name = '{name}'")[0][0]


def test_readers_write_names_as_the_model_does(shop):
    assert [name for name, _ in shop.columns("main_dw_curated.orders")] == ["ID", "AMOUNT", "DAY", "Placed By", "note", "VALUE"]
    assert shop.published("orders", 'id, "Placed By"') == [(1, "a"), (2, "b")]
    assert (shop.status("orders"), shop.rows("main_dw.revenue")) == ([(MON, True, "publish")], [(20,)])
    assert shop.readers("main_dw_curated.orders") == shop.readers("main_dw_curated.gate_status") == ["FINANCE", "INTERN"]


def test_a_row_has_the_hash_that_it_has_on_other_engines(shop):
    text = "1|Placed By=1:c;amount=1:0;day=10:2026-03-02;id=1:3;value=19:0.30000000000000004;"
    listed = shop.gate("quarantine", "list", "Orders").json["rows"]
    assert {row["id"]: row["_gate_row_hash"] for row in listed}[3] == hashlib.md5(text.encode()).hexdigest()


def test_a_day_is_the_projects_and_not_the_sessions(shop):
    assert shop.ids("clocks") == shop.ids("moments") == [2, 3]


def test_a_table_and_a_view_are_taken_over_with_their_grants(shop):
    assert (shop.published("was_table"), shop.ids("was_view")) == ([(1, 10, "longer"), (2, 10, "longer"), (9, 5, "a")], [1, 2])
    assert shop.readers("main_dw_curated.was_table") == shop.readers("main_dw_curated.was_view") == ["BY_HAND"]
    assert comment_on(shop, "WAS_TABLE").startswith("By dbt.\n\ndbt_gate_")

    assert shop.gate("rollback", "was_view", "--reason", "too soon").code == 0
    assert shop.published("was_view") == [(9, 5)]


def test_the_gate_schema_gives_back_what_it_inherited(shop):
    def users_of(schema):
        shown = shop.sql(f"show grants on schema {shop.warehouse.database}.{schema}")
        return [role for _, privilege, _, _, _, role in shown if privilege == "USAGE"]

    assert (users_of("main_dw_dbt_test__audit"), users_of("main_dw_gate")) == (["FINANCE"], [])


def test_a_dry_run_leaves_nothing(shop):
    before = shop.tables()
    assert mend(shop, "repair", "Orders", "--where", "id = 3", "--set", "amount=3", "--dry-run")["rows"] == 1
    assert shop.gate("rollback", "orders", "--dry-run").code == 0
    assert (shop.tables(), shop.ids("orders")) == (before, [1, 2])


def test_rows_are_repaired_rejected_and_purged(shop):
    assert "does not fit" in shop.gate("quarantine", "repair", "Orders", "--where", "id = 3", "--set", "amount=1.5", "--reason", "x").out
    mend(shop, "repair", "Orders", "--where", "id = 3", "--set", "amount=3", "--set", f"Placed By={AWKWARD}")
    mend(shop, "reject", "Orders", "--where", "id = 4")
    mend(shop, "repair", "stream", "--where", "amount = 0", "--set", "amount=4")
    assert mend(shop, "purge", "Orders", "--where", f"\"Placed By\" = '{PERSON}'")["erased"]["main_dw_gate.orders__queue"] == 1

    file = shop.folder / "queue.csv"
    assert shop.gate("quarantine", "export", "Orders", "--where", "id = 6", "--output", file).code == 0
    header, row = csv.reader(file.read_text(encoding="utf-8-sig").splitlines())
    row[header.index("set_amount")] = "6"
    file.write_text(f"{','.join(header)}\n{','.join(row)}\n")
    mend(shop, "repair", "Orders", "--file", file)

    orders(shop, ["finance"])
    reply = shop.night(MON, "--select", "Orders+", "stream", **BERLIN)
    assert (reply.code, reply["orders"].counts("Orders")) == (0, (6, 4, 2, 0)), reply.out
    assert shop.published("orders", 'id, amount, "Placed By"') == [(1, 10, "a"), (2, 10, "b"), (3, 3, AWKWARD), (6, 6, "f")]
    assert shop.kept("orders__queue", "id, _gate_state") == [(3, "released"), (4, "rejected"), (6, "released"), (None, "open")]
    assert (shop.published("stream"), shop.rows("main_dw.revenue")) == ([(1, 4), (1, 4), (2, 10)], [(29,)])
    assert (shop.holders_of(PERSON), shop.readers("main_dw_curated.orders")) == ([], ["FINANCE"])


def test_a_rollback_reopens_the_queue_and_rebuilds_the_follower(shop):
    assert shop.gate("rollback", "orders", "--reason", "wrong").code == 0
    assert (shop.ids("orders"), shop.rows("main_dw.revenue")) == ([1, 2], [(20,)])
    assert shop.kept("orders__queue", "id, _gate_state") == [(3, "open"), (4, "rejected"), (6, "open"), (None, "open")]
    assert comment_on(shop, "ORDERS").startswith("What was sold.\n\ndbt_gate_")


def test_guards_hold_and_an_allowed_retype_keeps_history_and_grants(shop):
    shop.load("orders", [ORDERS[0] | {"id": id, "day": TUE, "amount": Decimal(amount)} for id, amount in [(7, "0.5"), (8, "-0.5")]])
    shop.load("clocks", [{"id": 4, "seen": TIMES[4] + "+00:00"}], seen="timestamp_tz")
    shop.load("was_table", numbered(2, amount=Decimal("0.5"), kind="b"))
    shop.sql("alter table main_dw_curated.was_table add row access policy by_region on (id)")
    shop.load("was_view", [{"id": 1}])
    shop.sql("create view raw.board as select amount from main_dw_curated.was_view")

    shop.load("log", numbered(2, amount=11))
    shop.load("whole", one(1))

    held = shop.night(TUE, "--select", "Orders", "clocks", "was_table", "was_view", "log", "whole", **BERLIN)
    assert "--allow rewrite" in held["log"]["message"] and "--allow shrink" in held["whole"]["message"]
    assert (shop.published("log", "amount"), shop.ids("whole")) == ([(10,), (10,)], [1, 2, 3])
    assert "retype amount from NUMBER(38,0) to NUMBER(18,4)" in held["orders"]["message"]
    assert "these views read: raw.board" in held["was_view"]["message"]

    products = [word for name in ("orders", "clocks", "was_table") for word in ("--product", name)]
    allowed = shop.gate("enforce", *products, "--allow", "schema-change", "--reason", "cents", "--no-followers")
    assert shop.published("orders", "id, amount") == [(1, 10), (2, 10), (7, Decimal("0.5"))], allowed.out
    assert shop.kept("orders__queue", "id, amount", "id in (3, 8)") == [(3, "0"), (8, "-0.5")]
    assert shop.readers("main_dw_curated.orders") == ["FINANCE"]
    assert shop.published("clocks", "seen") == [(datetime.fromisoformat(TIMES[id]).replace(tzinfo=timezone.utc),) for id in (2, 3, 4)]
    assert "would lose its policies" in allowed["was_table"]["message"]
    assert shop.published("was_table", "id, amount") == [(1, 10), (2, 10), (9, 5)]


def test_history_moves_to_a_new_name(shop):
    shop.model("was_view", KEY, publish=REPLACE, alias="renamed")
    assert shop.gate("adopt", "was_view").json["rows"] == 1
    assert shop.published("renamed") == shop.published("was_view") == [(9, 5)]
    assert shop.readers("main_dw_curated.renamed") == shop.readers("main_dw_curated.was_view") == ["BY_HAND"]


def test_the_history_views_and_the_commands_that_only_read(shop):
    shop.settings(models={"dbt_gate": {"+enabled": True}})
    assert shop.dbt("run", "--select", "package:dbt_gate").code == 0
    days = shop.rows("main_dw.gate_product_days", "day, published_at is not null, holds", "product = 'orders'")
    assert days == [(MON, True, 0), (TUE, True, 1)]
    assert shop.rows("main_dw.gate_holds", "day, holds", "product = 'orders'") == [(TUE, 1)]
    assert shop.rows("main_dw.gate_quarantine_trend", "max(quarantined_rows)", "product = 'orders'") == [(4,)]
    assert shop.rows("main_dw.gate_runs", "product", "is_rolled_back") == [("orders",), ("was_view",)]

    for command in (["status"], ["explain", "Orders"], ["check"], ["audit"], ["report"]):
        assert "error" not in shop.gate(*command).json, command
