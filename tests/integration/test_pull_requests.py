"""What would hold production is known in the pull request, and a deploy can allow it."""

import shutil

from workshop import KEY, MERGE, MON, numbered, rule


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
