"""`dbt-gate audit`: what it reads from the project alone, and what it reads from the ledger."""

import pytest
import yaml
from workshop import DAILY, KEY, MON, REPLACE, TUE, WED, in_window, must, numbered, raw, rule, select_from

FRESH = rule("fresh_commit", column="day", max_age_hours=48)
FAR = {"gate_on_fail": "warn", "gate_review_by": "2999-01-01"}


def dbt_test(name, config=None, **arguments):
    return {name: {"arguments": arguments, "config": config or {}}}


def ref(name):
    return select_from(f"ref('{name}')")


def statuses(audit, model):
    (row,) = (row for row in audit["matrix"] if row["model"] == model)
    return {name: cell["status"] for name, cell in row["assertions"].items() if cell["status"] != "gap"}


def listed(audit, section, *keys):
    return [tuple(each[key] for key in keys) for each in audit[section]]


@pytest.fixture(scope="module")
def unbuilt(new_workshop):
    shop = new_workshop("duckdb")
    for name in ("events", "extra", "kinds"):
        shop.load(name, numbered(1, day=MON))
    events, lookup = select_from(raw("events")), dbt_test("relationships", column_name="id", to=raw("kinds"), field="id")

    def published(name, *tests, sql=events, **model):
        shop.model(name, *tests, sql=sql, publish=REPLACE, **model)

    total = rule("reconciles", expected=10, amount="amount")
    shop.model("staged", KEY, FRESH, must("id > 0"), lookup, total, sql=f"-- depends_on: {{{{ {raw('kinds')} }}}}\n{events}", product=None)
    published("summed", sql=f"{ref('staged')} join {{{{ {raw('kinds')} }}}} using (id)")
    published("mixed", sql=f"{ref('staged')} union all {select_from(raw('extra'))}")
    published("classic", lookup, columns={"id": ["not_null", "unique"]})
    published(
        "soft",
        rule("grain", {"enabled": False}, key=["id"]),
        rule("fresh_commit", {"meta": FAR}, column="day", max_age_hours=1),
        rule("reconciles", {"meta": FAR | {"gate_review_by": "2020-01-01"}}, expected=10, amount="amount"),
        dbt_test("not_null", {"where": "id > 5", "meta": {"gate_review_by": "2020-01-01"}}, column_name="id"),
        dbt_test("accepted_values", {"error_if": "> 100"}, column_name="id", values=[1]),
        dbt_test("unique", {"enabled": False, "meta": {"gate_review_by": "2999-01-01"}}, column_name="id"),
        meta={"gate_waive": {"references": "it has no foreign keys", "volumes": "a typo", "volume": True}},
    )
    shop.write("tests/parked.sql", "{{ config(enabled=false) }} " + ref("soft"))
    published("orphan", KEY, meta={"gate_owner": None})
    shop.model("typo", sql=events, publish={"mode": "replaec"})
    return shop, shop.gate("audit")


def test_it_needs_no_run_and_changes_nothing(unbuilt):
    shop, reply = unbuilt
    assert reply.code == 0
    assert all(table.startswith("raw.") for table in shop.tables())
    assert not (shop.folder / "target").exists()


def test_the_tests_of_dbt_count(unbuilt):
    assert statuses(unbuilt[1].json, "classic") == dict.fromkeys(("uniqueness", "validity", "references"), "covered")


def test_the_tests_of_dbt_utils_count(duck, dbt_utils):
    duck.install("dbt_utils", dbt_utils)
    duck.table(
        "orders",
        numbered(1, day=MON),
        dbt_test("dbt_utils.recency", datepart="day", field="day", interval=2),
        dbt_test("dbt_utils.unique_combination_of_columns", combination_of_columns=["id"]),
        dbt_test("dbt_utils.equal_rowcount", compare_model=raw("orders")),
    )
    assert statuses(duck.gate("audit").json, "orders") == dict.fromkeys(("freshness", "uniqueness", "reconciliation"), "covered")


def test_an_upstream_test_counts_if_every_row_passes_it_and_no_join_can_undo_it(unbuilt):
    assert statuses(unbuilt[1].json, "summed") == dict.fromkeys(("freshness", "validity", "references"), "upstream")
    assert statuses(unbuilt[1].json, "mixed") == {}


def test_softened_tests_are_mutes_until_their_date(unbuilt):
    audit = unbuilt[1].json
    assert statuses(audit, "soft") == {"freshness": "muted", "validity": "muted", "references": "waived", "reconciliation": "covered"}
    assert listed(audit, "mutes", "check", "kind", "setting", "review_by", "overdue") == [
        ("not_null", "where", "id > 5", "2020-01-01", True),
        ("accepted_values", "error_if", "> 100", None, False),
        ("fresh_commit", "warn", None, "2999-01-01", False),
        ("grain", "disabled", None, None, False),
        ("parked", "disabled", None, None, False),
        ("unique", "disabled", None, "2999-01-01", False),
    ]


def test_mistakes_are_listed_so_that_no_model_drops_out_unseen(unbuilt):
    mistakes = " ".join(unbuilt[1].json["mistakes"])
    assert all(words in mistakes for words in ("replaec", "Did you mean `volume`?", "`volume` needs a reason"))


def test_strict_fails_and_says_what_to_mend(unbuilt):
    reply = unbuilt[0].text("audit", "--strict")
    assert reply.code == 1
    assert "To mend: 3 config mistakes, 19 gaps, 1 overdue mute, 1 test with no owner." in reply.out
    assert "Tests with no owner (set gate_owner)\n  orphan: grain\n" in reply.out


def test_the_suggested_yaml_builds_and_closes_every_gap(duck):
    duck.load("books", [{"id": 1, "amount": 10, "day": MON}])
    duck.table("orders", numbered(1, day=MON), publish=DAILY)
    duck.model("known", sql=select_from(raw("books")), product=None, materialized="table")
    text = duck.text("audit").out
    suggested = text[text.index("      # freshness") : text.index("The last 90 days")]
    blanks = {"load time": "day", "its day": "day", "source": "raw", "ledger": "books", "reference": "known", "what is wrong": "no id"}
    blanks |= dict.fromkeys(("key", "its key", "foreign key"), "id") | dict.fromkeys(("amount", "its amount"), "amount")
    for blank, value in (blanks | {"true of a good row": "id > 0"}).items():
        suggested = suggested.replace(f"<{blank}>", value)
    duck.model("orders", *yaml.safe_load(suggested), publish=DAILY)

    assert duck.night(MON, gate_now="2026-03-03T01:00:00Z")["orders"].decision == "publish"
    strict = duck.gate("audit", "--strict")
    assert (strict.code, strict.json["problems"]) == (0, {})


@pytest.fixture(scope="module")
def lived(new_workshop):
    """Tuesday is held, then published under a raised cap. Wednesday is a day late. The four runs were decided ten days apart."""
    shop = new_workshop("postgres")
    rows = [
        {"id": 100 * n + id, "day": day, "amount": -1 if id < bad else 10, "note": None}
        for n, (day, bad) in enumerate(((MON, 1), (TUE, 10), (WED, 0)))
        for id in range(100)
    ]
    shop.load("orders", rows)

    def write(max_rate, tolerance=2000, small=None, unique=None):
        tests = [
            must("amount > 0"),
            rule("volume", min_ratio=0.5 if max_rate < 0.3 else 0.1, max_ratio=2 if max_rate < 0.3 else 1.5),
            must("amount < 99", config=small),
            rule("quarantine_cap", max_rate=max_rate),
            rule("reconciles", {"meta": FAR}, expected=0, amount="amount", tolerance=tolerance),
            dbt_test("not_null", {"severity": "warn"}, column_name="note"),
            dbt_test("unique", unique, column_name="id"),
            dbt_test("not_null", {"enabled": max_rate == 0.02}, column_name="id"),
            rule("grain", {"enabled": not small}, key=["id"]),
        ]
        shop.model("orders", *tests, sql=in_window("orders"), publish=DAILY)

    write(0.02)
    assert [shop.night(day).code for day in (MON, TUE)] == [0, 1]
    write(0.2, tolerance=9000, unique={"where": "id > 0"})
    assert shop.night(TUE, gate_now="2026-03-04T09:00:00Z").code == 0
    write(0.2, small={"meta": FAR}, unique={"where": "id > 0"})
    assert shop.night(WED, gate_now="2026-03-06T05:00:00Z").code == 0
    assert shop.gate("enforce").code == 2
    shop.sql("update main_dw_gate.runs set decided_at = decided_at - interval '10 days' * greatest(0, 5 - run_id)")
    write(0.3, small={"meta": FAR}, unique={"where": "id > 0"})
    return shop


@pytest.fixture(scope="module")
def audited(lived):
    return lived.gate("audit", "--vars", "{gate_now: '2026-03-11T05:00:00Z'}").json


def test_a_mute_is_as_old_as_its_first_run_and_old_ones_come_first(audited):
    assert listed(audited, "mutes", "check", "age_days", "at_least", "overdue") == [
        ("not_null", 40, True, True),
        ("reconciles", 40, True, False),
        ("not_null", 20, False, False),
        ("unique", 20, False, False),
        ("grain", 10, False, False),
        ("row_rules", 10, False, False),
    ]


def test_raised_limits_that_still_stand(audited):
    assert listed(audited, "loosened", "argument", "before", "after", "after_hold") == [
        ("max_rate", "0.02", "0.2", True),
        ("max_rate", "0.2", "0.3", False),
        ("min_ratio", "0.5", "0.1", False),
    ]
    assert audited["loosened"][1]["first_run_at"] is None


def test_quiet_and_noisy_tests_count_a_rerun_night_once(audited):
    assert listed(audited, "never_failed", "check", "nights") == [("reconciles", 3), ("row_rules", 3), ("unique", 3), ("volume", 3)]
    assert listed(audited, "noisy", "check", "warned", "nights") == [("not_null", 3, 3)]


def test_how_the_product_has_served(audited):
    (orders,) = audited["products"]
    # 2 to 9 March are due. The 10th still has the rest of today.
    assert orders["on_time"] == {"days": 8, "on_time": 2, "share": 0.25}
    assert (orders["recovery"]["mended"], orders["recovery"]["open"]) == (1, 0)
    assert orders["quarantine"] == [{"model": "orders", "rate": 0, "before": 0.055, "trend": "falling"}]


def test_the_ledger_as_text(lived):
    out = lived.text("audit").out
    assert "quarantine_cap on orders: max_rate 0.02 to 0.2, first run on" in out and "RIGHT AFTER A HOLD" in out
    assert "at least 40 days" in out and "not_null on orders: 3 of 3 nights" in out
