"""The morning after: see what was set aside, mend it, and have it published once."""

from datetime import timedelta

import pytest
from workshop import ANY_SHARE, APPEND, DAILY, KEY, MON, REPLACE, TUE, in_window, must, numbered, one, raw, rule, select_from

pytestmark = pytest.mark.long
POSITIVE = must("amount > 0")


def mend(shop, verb, model, *arguments):
    return shop.gate("quarantine", verb, model, *arguments, "--reason", "checked with the shop")


def queue(shop, model):
    return shop.kept(f"{model}__queue", "id, _gate_state")


def test_from_quarantine_to_published(shop):
    rows = numbered(2, day=MON, note="ok") + [one(id, day=MON, amount=0, note=f"private-{id}")[0] for id in (3, 4, 4, 5)]
    shop.table("orders", rows, KEY, POSITIVE, ANY_SHARE, rule("prohibited_fields"), publish=DAILY, sql=in_window("orders"))
    shop.table("twins", numbered(2) + one(2, amount=7), KEY)
    stream = select_from(raw("stream"), "where id > {{ dbt_gate.watermark('id', '0') }}")
    shop.table("stream", one(1, amount=0) + one(2), KEY, POSITIVE, ANY_SHARE, publish=APPEND | {"allow_empty": True}, sql=stream)
    assert shop.night(MON)["twins"].decision == "hold"
    assert (queue(shop, "orders"), queue(shop, "twins")) == ([(3, "open"), (4, "open"), (5, "open")], [])

    # Mistakes change nothing.
    for arguments, cause in [
        (("--hash", "abcdef0", "--set", "amount=1"), "has the hash"),
        (("--where", "id = 3", "--set", "amont=1"), "Did you mean `amount`"),
        (("--where", "id = 3", "--set", "amount=1.5"), "does not fit"),
        (("--where", "id = 3", "--set", "day=01/02/2026"), "like 2026-03-02"),
        (("--where", "no_such = 3", "--set", "amount=1"), "--where is not a condition"),
        (("--where", "id = 3", "--set", "note=card 4242 4242 4242 4242"), "prohibited"),
    ]:
        assert cause in mend(shop, "repair", "orders", *arguments).json["error"]
    assert shop.kept("orders__repairs") == []

    hashes = {row["id"]: row["_gate_row_hash"] for row in shop.gate("quarantine", "list", "orders", "--day", MON).json["rows"]}
    text = "it's \\ 100%'); drop table x; --"
    done = mend(shop, "repair", "orders", "--hash", hashes[3][:8], "--set", "amount=-1", "--set", f"note={text}").json
    assert done["rebuild"] == ["dbt-gate backfill orders --from 2026-03-02 --to 2026-03-02 --target dev"]
    assert mend(shop, "reject", "orders", "--hash", hashes[4]).code == 0
    assert mend(shop, "repair", "stream", "--where", "amount = 0", "--set", "amount=4").code == 0

    (conflict,) = next(each for each in shop.gate("explain", "twins").json["sections"] if "conflicts" in each)["conflicts"]
    assert conflict["differing"] == ["amount"]
    assert mend(shop, "reject", "twins", "--hash", next(row for row in conflict["rows"] if row["amount"] == 7)["_gate_row_hash"]).code == 0

    # A repair is judged like any row. A rejected side no longer conflicts. A watermark does not leave a repair behind.
    reply = shop.night(MON)
    assert (reply.code, reply["orders"].counts(), reply["twins"].counts()) == (0, (6, 2, 4, 0), (3, 2, 1, 0))
    assert (queue(shop, "orders"), queue(shop, "twins")) == ([(3, "open"), (4, "rejected"), (5, "open")], [(2, "rejected")])
    assert (shop.published("stream"), queue(shop, "stream")) == ([(1, 4), (2, 10)], [(1, "released")])

    # A second repair builds on the first, and both outlive a new column that has values.
    assert mend(shop, "repair", "orders", "--hash", hashes[3], "--set", "amount=8").code == 0
    shop.load("orders", [row | {"channel": "web"} for row in rows])
    reply = shop.night(MON)
    assert (reply.code, reply["stream"].counts()) == (0, (0, 0, 0, 0))
    assert shop.published("orders")[2] == (3, 8, MON, text, "web")
    assert queue(shop, "orders") == [(3, "released"), (4, "rejected"), (5, "open")]
    newest = shop.gate("quarantine", "repairs", "orders").json["repairs"][0]
    assert (newest["before"], newest["after"]) == ({"amount": 0, "note": "private-3"}, {"amount": 8, "note": text})
    assert "dbt.log" not in shop.holders_of("drop table x")

    assert shop.gate("rollback", "orders", "--reason", "too early").code == 0
    assert (shop.ids("orders"), queue(shop, "orders")) == ([1, 2], [(3, "open"), (4, "rejected"), (5, "open")])

    # The raw row is gone, so the repair matches nothing.
    shop.load("orders", [row for row in rows if row["id"] != 3])
    assert "match no row" in shop.night(MON, "--select", "orders")["orders"]["message"]
    assert mend(shop, "withdraw", "orders", "--hash", hashes[3]).code == 0
    assert shop.night(MON, "--select", "orders").code == 0

    assert shop.gate("quarantine", "purge", "orders", "--where", "note = 'private-3'").code == 0
    assert shop.gate("quarantine", "purge", "--where", "note = 'private-5'").json["skipped"] == ["stream", "twins"]
    assert shop.holders_of("private-3") == shop.holders_of("private-5") == []
    assert len(queue(shop, "orders")) == 3 and shop.decisions("orders")[-1] == "purge"


def test_old_rows_raise_a_finding_and_closed_ones_lose_their_payloads(duck):
    rows = numbered(2, note="ok") + one(3, amount=0, note="waiting") + one(4, amount=0, note="closed")
    duck.table("owned", rows, POSITIVE, ANY_SHARE)
    duck.table("unowned", rows, POSITIVE, ANY_SHARE, meta={"gate_owner": None})
    duck.night(MON)
    mend(duck, "reject", "owned", "--where", "id = 4")
    assert duck.gate("status", "owned").json["products"][0]["queues"][0]["open"] == 1

    reply = duck.night(MON + timedelta(days=31))
    assert (reply["owned"].decision, reply["owned"].outcome("queue_age")) == ("publish", ("warn", 1))
    assert (reply["unowned"].decision, reply["unowned"].outcome("queue_age")) == ("hold", ("fail", 2))
    assert duck.kept("owned__queue", "note, _gate_state") == [("waiting", "open"), (None, "rejected")]

    # The publish that releases overdue rows is not held by them.
    mend(duck, "repair", "unowned", "--where", "amount = 0", "--set", "amount=1")
    reply = duck.night(MON + timedelta(days=31), gate_queue_days=20)
    assert (reply["unowned"].decision, duck.ids("unowned")) == ("publish", [1, 2, 3, 4])


def test_a_row_that_waits_while_a_column_is_added_stays_one_row(shop):
    rows = one(1) + one(2, amount=0) + one(3, amount=0) + one(4, amount=0)
    shop.table("a", rows, POSITIVE, ANY_SHARE)
    shop.night()
    shop.load("a", [row | {"channel": "web"} for row in rows])
    shop.night()
    assert [row["_gate_state"] for row in shop.gate("quarantine", "list", "a").json["rows"]] == ["open"] * 3

    built = dict(shop.kept("a__quarantine", "id, _gate_row_hash"))
    assert mend(shop, "repair", "a", "--where", "id = 2", "--set", "amount=-1").json["rows"] == 1
    assert mend(shop, "repair", "a", "--hash", built[3], "--set", "amount=1").code == 0
    assert mend(shop, "reject", "a", "--hash", built[4]).code == 0
    assert (shop.night().code, shop.ids("a"), queue(shop, "a")) == (0, [1, 3], [(2, "open"), (3, "released"), (4, "rejected")])

    # Rows that differ only in the new column are still mended one by one.
    assert mend(shop, "withdraw", "a", "--where", "id = 2").code == 0
    shop.load("a", [row | {"channel": "web"} for row in rows] + one(2, amount=0, channel="till"))
    shop.night()
    assert mend(shop, "repair", "a", "--where", "channel = 'till'", "--set", "amount=1").code == 0
    assert (shop.night().code, shop.published("a", "id, channel")) == (0, [(1, "web"), (2, "till"), (3, "web")])


def test_a_queue_outlives_the_name_of_its_product(duck):
    rows = numbered(2) + one(3, amount=0) + one(4, amount=0) + one(5, amount=0)
    duck.table("events", rows, POSITIVE, ANY_SHARE, product="old")
    duck.model("copied", sql=select_from("ref('events')"), publish=REPLACE)
    assert duck.night(MON).code == 0
    mend(duck, "repair", "events", "--where", "id = 3", "--set", "amount=1")
    mend(duck, "reject", "events", "--where", "id = 4")

    duck.model("events", POSITIVE, ANY_SHARE, publish=REPLACE, product="new")
    duck.model("copied", sql=select_from("ref('events')"), publish=REPLACE, product="new")
    assert duck.gate("status", "new").json["products"][0]["queues"][0]["open"] == 2
    assert duck.night(MON + timedelta(days=31))["new"].outcome("queue_age") == ("warn", 1)
    assert queue(duck, "events") == [(3, "released")] * 2 + [(5, "open")] * 2 + [(None, "rejected")] * 2


def test_backfill_keeps_pins_goes_past_held_days_and_resumes(pg):
    pg.load("codes", [{"code": code, "version": version} for code, version in [("a", "v1"), ("a", "v2"), ("b", "v2")]])
    pg.load("pointer", [{"version": "v1", "at": TUE}])
    reference = rule("pinned_reference", to=raw("codes"), columns=["code"], field="code", pin_column="version", pointer=raw("pointer"))
    fresh = rule("fresh_commit", checkpoint=raw("pointer"), column="at", max_age_hours=9)
    pg.table("a", one(1, day=TUE, code="a") + one(2, day=TUE, code="b"), reference, fresh, ANY_SHARE, publish=DAILY, sql=in_window("a"))
    assert pg.night(TUE, gate_now="2026-03-03T05:00:00Z").code == 0
    assert pg.gate("explain", "a").json["sections"][-1]["rows"] == [{"code": "b", "row_count": 1}]
    pg.load("pointer", [{"version": "v2", "at": TUE}])

    def backfill(first, *arguments):
        reply = pg.gate("backfill", "a", "--from", first, "--to", TUE, *arguments)
        return reply.code, ["skipped" if day.get("resumed") else day["decision"] for day in reply.json["days"]]

    assert (backfill(MON), pg.ids("a")) == ((1, ["hold", "publish"]), [1])
    assert "waived" in pg.kept("runs", "run_id, message")[-1][1]
    assert [pg.gate("status", "--require", day).code for day in (MON, TUE)] == [1, 0]
    assert pg.gate("quarantine", "list", "a", "--day", MON).json["rebuild"] == ["dbt-gate build --select +a --day 2026-03-02 --target dev"]
    assert backfill(MON, "--resume") == (1, ["hold", "skipped"])
    assert (backfill(TUE, "--repin"), pg.ids("a"), queue(pg, "a")) == ((0, ["publish"]), [1, 2], [(2, "released")])

    (pg.folder / "target/run_results.json").unlink()
    text = pg.text("status", "--history").out
    assert "pin v1 to v2" in text and "Not published: 2026-03-02 (hold)" in text and "Missing: 2026-03-04 to" in text


def test_explain_says_how_much_of_a_gap_is_in_quarantine(duck):
    duck.table("a", numbered(2) + one(-3, amount=4), must("id > 0"), ANY_SHARE, rule("reconciles", amount="amount", expected=25))
    duck.night()
    (gap,) = next(each for each in duck.gate("explain", "a").json["sections"] if each["title"] == "Missed totals")["rows"]
    assert (float(gap["difference"]), float(gap["in_quarantine"])) == (-5, 4)
    assert "a__quarantine" in duck.text("explain", "a", "--sql").out
    assert "Unknown model `b`" in duck.gate("explain", "b").json["error"]
