"""complete, change_log, refund_lines' sale_key and pinned_reference's as_of, which judge a row by other rows."""

from datetime import datetime

import pytest
from workshop import ANY_SHARE, APPEND, DAILY, KEY, MERGE, MON, REPLACE, TUE, in_window, must, numbered, raw, rule, select_from

QUARANTINE = {"meta": {"gate_on_fail": "quarantine"}}
ORPHAN, FOREIGN, EXCESS = "refund without a sale", "refund in another currency", "refunds exceed the sale"


def line(id, kind, order, cents, day=TUE, **changes):
    fixed = {"quantity": 1, "currency": "USD", "course": "c1", "loaded": 1}
    return {"id": id, "line_type": kind, "order_id": order, "unit_price_cents": cents, "day": day} | fixed | changes


MONDAY_LINES = [
    line(1, "sale", "history", 100, MON),
    line(2, "sale", "partly", 100, MON),
    line(3, "refund", "partly", 60, MON),
    line(4, "sale", "again", 100, MON),
    line(5, "refund", "again", 60, MON),
]
#: Each with the reason for which it is set aside.
TUESDAY_LINES = [
    (line(10, "refund", "history", 100), None),
    (line(11, "refund", "partly", 41), EXCESS),
    (line(12, "refund", "again", 40), None),
    (line(13, "refund", "nowhere", 1), ORPHAN),
    (line(14, "refund", None, 1), ORPHAN),
    (line(20, "sale", "euros", 100, currency="EUR"), None),
    (line(21, "refund", "euros", 1), FOREIGN),
    (line(30, "sale", "retried sale", 100), None),
    (line(30, "sale", "retried sale", 100, loaded=2), None),
    (line(31, "refund", "retried sale", 101), EXCESS),
    (line(40, "sale", "retried refund", 50, quantity=2), None),
    (line(41, "refund", "retried refund", 100), None),
    (line(41, "refund", "retried refund", 100, loaded=2), None),
    (line(50, "sale", "bad sale", 100, course="gone"), "course is not in courses"),
    (line(51, "refund", "bad sale", 1), ORPHAN),
    (line(60, "sale", "conflict", 100), "conflicting key"),
    (line(60, "sale", "elsewhere", 100), "conflicting key"),
    (line(61, "refund", "conflict", 1), ORPHAN),
    (line(70, "sale", "bad refund", 100), None),
    (line(71, "refund", "bad refund", 100, course="gone"), "course is not in courses"),
    (line(72, "refund", "bad refund", 100), None),
]
LEDGERS = {"lines_daily": DAILY, "lines_append": APPEND, "lines_replace": REPLACE}


def change(id, lsn, operation="update", arrived=0, amount=10):
    return {"id": id, "lsn": lsn, "operation": operation, "arrived": arrived, "amount": amount}


MONDAY_CHANGES = [change(id, "9/FFFFFFF0", "insert") for id in (1, 2, 3, 4)]
TUESDAY_CHANGES = [
    (change(1, "10/0", "DELETE"), None),
    (change(2, "9/ff"), "position behind published"),
    (change(3, "9/FFFFFFF0", "insert", arrived=5), None),
    (change(4, "9/FFFFFFF0", amount=11), "repeated position"),
    (change(None, "11/1", "delete"), "change without id"),
    (change(5, "11/2", "upsert"), "unknown operation"),
    (change(6, "soon"), "bad position"),
    (change(7, "11/4", arrived=1), None),
    (change(7, "11/3", arrived=2), "position out of order"),
    (change(7, "11/5", arrived=3), None),
    (change(8, "9", arrived=1), None),
    (change(8, "10", arrived=2), None),
]

SNAPSHOT = """{% snapshot lessons_then %}
{{ config(unique_key='id', strategy='timestamp', updated_at='changed_at', hard_deletes='new_record',
          snapshot_meta_column_names={'dbt_valid_to': 'valid_until'}) }}
select * from {{ source('raw', 'lessons') }}
{% endsnapshot %}"""


def add_refunds(shop):
    shop.load("courses", [{"course": "c1", "version": "v1"}])
    shop.load("lines", MONDAY_LINES)
    tests = [
        rule("grain", QUARANTINE, key=["id"], ignore=["loaded"]),
        rule("refund_lines", currencies=["USD", "EUR"], sale_key=["order_id"]),
        rule("pinned_reference", columns=["course"], to=raw("courses"), field="course", pin_column="version", pin="v1"),
        ANY_SHARE,
    ]
    for name, mode in LEDGERS.items():
        shop.model(name, *tests, sql=in_window("lines") if mode is DAILY else select_from(raw("lines")), publish=mode)
    keyless = [line(1, "sale", "one", 100, MON), line(2, "refund", "one", 60)]
    shop.table("keyless", keyless, tests[1], sql=in_window("keyless"), publish=DAILY)
    named = "select *, case when line_type = 'refund' then order_id end as refunds from {{ source('raw', 'lines') }} where id < 14"
    plain = rule("refund_lines", currencies=["USD"], sale_key=["order_id"], refund_key=["refunds"])
    shop.model("lines_plain", plain, sql=named, materialized="ephemeral")


def add_changes(shop):
    log = rule("change_log", QUARANTINE, key=["id"], position="lsn", order_by="arrived")
    grain = rule("grain", QUARANTINE, key=["id", "lsn", "amount"], ignore=["arrived"])
    shop.table("changes", MONDAY_CHANGES, log, grain, ANY_SHARE, publish=APPEND)
    state = [change(1, 20), change(2, 20)]
    for name, mode in (("state_merge", MERGE), ("state_replace", REPLACE)):
        shop.table(name, state, KEY, rule("change_log", key=["id"], position="lsn"), publish=mode)


def add_lineage(shop):
    """Order 1 is set aside first and order 2 last. Orders 3 and 4 are lost in between, but only on Tuesday."""
    shop.load("orders", numbered(100, day=MON) + numbered(*range(101, 201), day=TUE))
    shop.model("landed", must("id % 100 <> 1"), ANY_SHARE, sql=in_window("orders"), product=None)
    renamed = "select cast(id as text) as order_id, day from {{ ref('landed') }} where id not in (103, 104)"
    complete = rule("complete", upstream=raw("orders"), key=["order_id"], upstream_key=["id"], upstream_day="day")
    shop.model("joined", complete, must("order_id not in ('2', '102')"), ANY_SHARE, sql=renamed, publish=DAILY)
    onward = select_from(
        raw("orders"), "where day > {{ dbt_gate.watermark('day', \"date '2000-01-01'\") }} and day < '{{ var('gate_end', '2000-01-01') }}'"
    )
    so_far = rule("complete", upstream=raw("orders"), key=["id"], upstream_filter="day < '{{ var('gate_end', '2000-01-01') }}'")
    shop.model("onward", KEY, so_far, must("id <> 7"), ANY_SHARE, sql=onward, publish=APPEND)


def add_snapshot(shop):
    shop.load("lessons", [{"id": id, "changed_at": datetime(2026, 3, 1)} for id in (1, 2)])
    shop.write("snapshots/lessons_then.sql", SNAPSHOT)
    sql = "-- depends_on: {{ ref('lessons_then') }}\nselect * from (values (1), (2), (3)) as lessons (id)"
    for as_of in ("window_start", "latest"):
        pinned = rule("pinned_reference", to="ref('lessons_then')", field="id", as_of=as_of)
        shop.model(f"at_{as_of}", ANY_SHARE, columns={"id": [pinned]}, sql=sql)


@pytest.fixture(scope="module")
def story(new_workshop, engine):
    shop = new_workshop(engine)
    for add in (add_refunds, add_changes, add_lineage, add_snapshot):
        add(shop)
    shop.monday = shop.night(MON)

    # Monday's lines are delivered again, beside Tuesday's.
    shop.load("lines", MONDAY_LINES + [row for row, _ in TUESDAY_LINES])
    shop.load("changes", [row for row, _ in TUESDAY_CHANGES])
    for name, position_type in (("state_merge", "text"), ("state_replace", "integer")):
        shop.load(name, [change(1, 19), change(2, 100)], lsn=position_type)
    shop.load("lessons", [{"id": 1, "changed_at": datetime(2026, 3, 1)}, {"id": 3, "changed_at": datetime(2026, 3, 3, 12)}])
    shop.tuesday = shop.night(TUE)
    return shop


def reasons(cases):
    return {(row["id"], reason) for row, reason in cases if reason}


def set_aside(shop, model):
    return set(shop.kept(f"{model}__quarantine", "id, _gate_reason"))


def test_the_first_night_needs_no_history(story):
    assert story.monday.code == 0, story.monday.out


@pytest.mark.parametrize("name", LEDGERS)
def test_a_refund_needs_a_good_sale_that_covers_it(story, name):
    assert set_aside(story, name) == reasons(TUESDAY_LINES)
    assert story.tuesday[name].decision == "publish"


def test_a_rerun_day_does_not_count_its_own_published_refunds(story):
    verdict = story.night(TUE, "--select", "keyless")["keyless"]
    assert (verdict.decision, verdict.counts()) == ("publish", (1, 1, 0, 0))
    assert story.ids("keyless") == [1, 2]


def test_a_plain_model_is_its_own_history(story):
    assert story.tuesday["lines_plain"].outcome("refund_lines") == ("fail", 3)


def test_a_build_records_which_published_version_it_read(story):
    for name in ("lines_daily", "changes"):
        ((stamp,),) = story.kept(f"{name}__stamp", "stamp")
        ((version,), _) = story.kept("publications", "version", f"model_id = 'model.shop.{name}'")
        assert f'{{"read": "model.shop.{name}", "version": {version}}}' in stamp


def test_changes_need_a_key_a_known_operation_and_a_rising_position(story):
    assert set_aside(story, "changes") == reasons(TUESDAY_CHANGES)


@pytest.mark.parametrize("name", ["state_merge", "state_replace"])
def test_an_older_change_cannot_overwrite_a_published_one(story, name):
    assert (story.tuesday[name].decision, story.tuesday[name].outcome("change_log")) == ("hold", ("fail", 1))
    assert story.published(name, "lsn") == [(20,), (20,)]


def test_complete_finds_keys_in_every_quarantine_on_the_way(story):
    assert "All 100 keys of orders are accounted for, 2 of them in a quarantine." in story.monday["joined"].finding("complete")["message"]


def test_complete_holds_a_batch_that_lost_keys(story):
    assert (story.tuesday["joined"].decision, story.tuesday["joined"].outcome("complete")) == ("hold", ("fail", 2))
    (failing,) = (each for each in story.gate("explain", "joined").json["sections"] if each["title"] == "Failing complete")
    assert sorted(row["id"] for row in failing["rows"]) == ["103", "104"]


def test_complete_counts_what_a_watermark_has_passed(story):
    assert "All 200 keys of orders are accounted for, 1 of them" in story.tuesday["onward"].finding("complete")["message"]


def test_as_of_sees_the_snapshot_as_it_was(story):
    assert story.tuesday["at_window_start"].finding("pinned_reference")["pin"] == "2026-03-03T00:00:00+00:00"
    assert story.kept("at_window_start__quarantine", "id") == [(3,)]
    assert story.kept("at_latest__quarantine", "id") == [(2,)]
