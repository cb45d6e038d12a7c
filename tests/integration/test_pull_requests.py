"""What would hold production is known in the pull request, and a deploy can allow it."""

import shutil

from workshop import DAILY, KEY, MERGE, MON, TUE, in_window, numbered, one, rule


def models(shop, amount, key):
    shop.table("renamed", [{"id": 1, amount: 10}], KEY, publish=MERGE)
    shop.table("rekeyed", [dict.fromkeys(key, 1)], rule("grain", key=key), publish=MERGE)
    columns = {name: {"data_type": "integer"} for name in ("id", amount)}
    shop.table("contracted", [{"id": 1, amount: 10}], columns=columns, contract={"enforced": True})


def test_check_names_the_guards_and_an_allowance_lasts_one_publish(duck):
    models(duck, "amount", ["id"])
    assert duck.night().code == 0
    shutil.copytree(duck.folder / "target", duck.folder / "prod")

    def check(*arguments):
        duck.profile(schema="ci")
        reply = duck.gate("check", *arguments)
        duck.profile()
        found = {(each["model"], each["check"], each["outcome"]) for each in reply.json["findings"] if each["check"] != "grain"}
        return reply.code, found - {("rekeyed", "production", "fail"), ("rekeyed", "shrink", "warn")}, reply.out

    models(duck, "net", ["id", "shop"])
    duck.profile(schema="ci")
    duck.dbt("build", "--empty", "--state", "prod")
    code, found, printed = check()
    assert (code, found) == (1, {("renamed", "schema-change", "fail")})
    assert "drop the column amount" in printed and "by shop, which 1 published rows lack" in printed

    assert duck.gate("allow", "renamed", "schema-change", "--reason", "amount is now net").code == 0
    assert check("--state", "prod")[1] == {("renamed", "schema-change", "warn")}
    reply = duck.night()
    assert [reply[name].decision for name in ("renamed", "contracted", "rekeyed")] == ["publish", "publish", "hold"]
    assert duck.kept("runs", "allowed, reason like 'amount is now net (%'", "allowed is not null") == [("schema-change", True)]

    duck.load("renamed", numbered(2))
    assert "drop the column net" in duck.night(MON, "--select", "renamed")["renamed"]["message"]


def numbers_of(table):
    totals = table["totals"].get("amount", {})
    return table["added"], table["changed"], table["removed"], table["changed_columns"], totals.get("before"), totals.get("after")


def test_a_reviewer_sees_what_becomes_of_the_numbers_and_no_row(shop):
    rows = numbered(3, name="kept")
    shop.table("whole", rows, columns={"id": ["unique"]}, publish=True, materialized="table")
    shop.table("same", rows, publish=True, materialized="table")
    shop.table("daily", one(1, day=MON) + one(2, day=TUE), KEY, publish=DAILY, sql=in_window("daily"))
    board = {"name": "board", "type": "dashboard", "owner": {"name": "finance"}, "depends_on": ["ref('whole')"]}
    shop.write("models/exposures.yml", {"exposures": [board]})
    assert (shop.night().code, shop.night(TUE).code) == (0, 0)
    shutil.copytree(shop.folder / "target", shop.folder / "prod")

    shop.sql("delete from raw.whole where id = 1; insert into raw.whole values (4, 7, 'Ada'); update raw.daily set amount = 11")
    shop.sql("update raw.whole set amount = 15, name = 'Grace' where id = 2; update raw.whole set amount = 11 where id = 3")
    expected = {
        "whole": (1, 2, 1, {"amount": 2, "name": 1}, "30", "33"),
        "same": (0, 0, 0, {}, "30", "30"),
        "daily": (0, 1, 0, {"amount": 1}, "10", "11"),
    }
    shop.profile(schema="ci")
    assert shop.dbt("build", day=TUE).code == 0
    tables = {table["model"]: table for table in shop.gate("check", "--state", "prod").json["tables"].values()}
    assert {name: numbers_of(table) for name, table in tables.items()} == expected
    assert (tables["whole"]["exposures"], tables["whole"]["part"], tables["daily"]["part"]) == (["board"], None, "the rows of 2026-03-03")
    comment = shop.text("check", "--state", "prod", "--format", "markdown").out
    assert "| amount | 2 | 30 | 33 |" in comment and "Read by: board" in comment
    assert "Ada" not in comment and "Grace" not in comment

    shop.profile()
    (previewed,) = shop.night(TUE, "--dry-run")["whole"]["tables"].values()
    assert (numbers_of(previewed), previewed["exposures"]) == (expected["whole"], ["board"])
    assert shop.ids("whole") == [1, 2, 3]
