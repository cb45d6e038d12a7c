"""One project, built over two nights by each engine of dbt: what the two store is the same."""

import json
import re
from datetime import timedelta

import pytest
from test_fingerprints import FINGERPRINTS, add_rules_of_every_spelling
from workshop import ANY_SHARE, APPEND, DAILY, KEY, MERGE, MON, in_window, must, numbered, one, raw, rule, select_from

FIRST_DAY = MON - timedelta(days=21)
#: What names a run, tells its time, or goes by the ids of tests.
PASSING = {"digest_of_tests", "build_id", "run_started_at", "invocation_id", "started_at", "finished_at", "parents"}
QUARANTINE = {"config": {"meta": {"gate_on_fail": "quarantine"}}}


def days(shop):
    rows = []
    for n in range(22):
        day = FIRST_DAY + timedelta(days=n)
        scale = 1000.5 if day == MON else 1.25
        rows += [
            {"day": day, "id": n * 100 + i, "price": (i + n) * scale, "kind": "aéb"[i % (2 if day == MON else 3)]} for i in range(20 + n)
        ]
    watched = rule("volume", by=["kind"], weeks=3), rule("distribution", columns=["price", "kind"])
    shop.table("days", rows, KEY, *watched, publish=DAILY, sql=in_window("days"))
    shop.model("glimpse", rule("volume", day="day", max_ratio=1.01), sql=in_window("days"), materialized="ephemeral")
    below = "select day, count(*) as n from {{ dbt_gate.batch(ref('days')) }} as batch group by day"
    shop.model("totals", rule("grain", key=["day"]), sql=below, publish=MERGE, product="days")
    shop.model("follower", sql=select_from("ref('totals')"), materialized="table", product=None)


def others(shop):
    awkward = {"naïve": "中 😀", "ratio": 1e-7, "at": "2026-03-02 05:00:00+02", "list": "[2026-03-02 05:00:00+02]"}
    types = {"at": "timestamptz", "list": "timestamptz[]"}
    shop.table("hashed", numbered(2, **awkward) + one(0, **awkward), KEY, must("id > 0"), ANY_SHARE, publish=APPEND, types=types)
    accepted = {"accepted_values": {"arguments": {"values": [10, 1.5e-7], "quote": False}} | QUARANTINE}
    columns = {"amount": [accepted], "id": [{"not_null": {"config": QUARANTINE["config"] | {"where": "amount > 0"}}}]}
    shop.table("promoted", numbered(2) + one(3, amount=5) + one(None), ANY_SHARE, columns=columns, post_hook="analyze {{ this }}")
    newer = "{% if is_incremental() %} where id > {{ dbt_gate.watermark('id', 0) }} {% endif %}"
    shop.table("growing", numbered(3), sql=select_from(raw("growing"), newer), publish=True, materialized="incremental", unique_key="id")
    shop.write("seeds/plain.csv", "a\n1\n")


def play(shop):
    shop.profile(settings={"TimeZone": "Asia/Tokyo"})
    shop.settings(vars={"gate_timezone": "America/Havana"})
    add_rules_of_every_spelling(shop)
    days(shop)
    others(shop)
    replies = [shop.night(FIRST_DAY, days=21), shop.night(MON)]
    return shop, [(reply.code, reply.json["products"], reply.json["followers"]) for reply in replies]


@pytest.fixture(scope="module")
def both(new_workshop):
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("DBT_GATE_DBT")
        first = play(new_workshop("duckdb"))
    return first, play(new_workshop("duckdb"))


def steady(value):
    """Without what names a run, or a test by its id: each engine makes its own of nested arguments."""
    if isinstance(value, dict):
        return {name: steady(each) for name, each in value.items() if name not in PASSING}
    if isinstance(value, list | tuple):
        return [steady(each) for each in value]
    return re.sub(r"(_gate_[a-z]+_|tmp_[a-z]+_)[0-9a-f]{6}| --dbt \S+/dbt", "", value) if isinstance(value, str) else value


def stamps_of(shop):
    stamps = {}
    for table in sorted(table for table in shop.tables() if table.endswith("__stamp")):
        stamp = json.loads(shop.rows(table, "stamp")[0][0])
        stamps[table] = steady(stamp | {"tests": {test["fingerprint"]: test["finding"] for test in stamp["tests"].values()}})
    return stamps


def test_the_stamps_are_the_same(both):
    first, second = (stamps_of(shop) for shop, _ in both)
    assert len(first) == 6
    assert second == first
    assert sorted(second["main_dw_gate.spellings__stamp"]["tests"]) == sorted(FINGERPRINTS)


@pytest.mark.parametrize(
    ("table", "columns"),
    [
        ("hashed__quarantine", "id, _gate_reason, _gate_row_hash"),
        ("hashed__queue", "id, _gate_state, _gate_row_hash"),
        ("promoted__quarantine", "id, _gate_reason, _gate_row_hash"),
        ("findings", "run_id, slot, outcome, failures, denominator, observed, measures"),
        ("runs", "run_id, product, decision, counts"),
        ("publications", "run_id, model_id, version, checksum"),
    ],
)
def test_what_is_kept_is_the_same(both, table, columns):
    first, second = (shop.kept(table, columns) for shop, _ in both)
    assert first and second == first


def test_the_verdicts_are_the_same(both):
    def said(nights):
        findings = [
            (n, each["name"], found) for n, (_, products, _) in enumerate(nights) for each in products for found in each["findings"]
        ]
        return {(night, product, found["outcome"], steady(found["message"])) for night, product, found in findings}

    first, second = (nights for _, nights in both)
    assert said(second) == said(first)
    assert [(code, followers["built"]) for code, _, followers in first + second] == [(0, ["follower"])] * 4
    assert "has a median of" in str(said(second)) and "The median of earlier Mondays" in str(said(second))


def test_the_history_views_are_the_same(both, monkeypatch):
    views = {
        "findings": "run_id, outcome, failures",
        "holds": "product, day",
        "product_days": "product, day, is_due",
        "quarantine_trend": "product, input_rows, quarantine_rate",
    }
    shown = []
    for shop, _ in reversed(both):
        shop.settings(models={"dbt_gate": {"+enabled": True}})
        built = shop.dbt("run", "--select", "package:dbt_gate")
        assert built.code == 0, built.out
        shown.append([shop.rows(f"main_dw.gate_{name}", columns) for name, columns in views.items()])
        monkeypatch.delenv("DBT_GATE_DBT", raising=False)
    assert shown[0] == shown[1] and shown[0][0]
