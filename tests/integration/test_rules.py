"""What each test means and how rows are split: one dbt run, and a product for each case."""

from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from decimal import Decimal

import pytest
from workshop import ANY_SHARE, KEY, MON, TUE, must, numbered, one, raw, rule

POSITIVE = must("amount > 0")
LINES = rule("refund_lines", currencies=["USD", "EUR"])
NEXT_MONTH = date.today() + timedelta(days=30)


@dataclass
class Case:
    rows: list
    tests: list
    decision: str
    #: Outcome and failures, by check.
    outcomes: dict = field(default_factory=dict)
    counts: tuple | None = None
    #: Ids and reasons in the quarantine.
    set_aside: list | None = None
    says: str = ""
    model: dict = field(default_factory=dict)


def known(**arguments):
    return rule("pinned_reference", to=raw("codes"), columns=["code"], field="code", pin_column="version", **arguments)


def line(id, **changes):
    return [{"id": id, "line_type": "sale", "quantity": 2, "unit_price_cents": 150, "currency": "USD"} | changes]


def fresh(**arguments):
    return rule("fresh_commit", **{"column": "at", "max_age_hours": 2} | arguments)


def ledger(**arguments):
    return rule("reconciles", amount="amount", ledger=raw("totals"), ledger_amount="net", ledger_day="day", **arguments)


def lowered(until):
    return {"meta": {"gate_on_fail": "warn", "gate_review_by": str(until)}}


PLAIN = {"materialized": "table", "publish": None}
TWO_LINES, ONE_LINE = one(1, note="a\nb") + one(2, note="ab"), "note not like '%\n%'"
SHARED_MAIL = one(1, mail="a") * 2 + one(2, mail="a") + one(3, mail="b") * 2 + numbered(*range(4, 13), mail=None)
OWN_MAIL = must("mail is null or min(id) over (partition by mail) = max(id) over (partition by mail)")
CASES = {
    "retries_collapse": Case(numbered(3) + numbered(2), [KEY], "publish", {"grain": ("pass", 0)}, (5, 3, 0, 2)),
    "conflict_picks_neither": Case(
        numbered(2) + one(1, amount=5), [KEY, ANY_SHARE], "hold", {"grain": ("fail", 2)}, (3, 1, 2, 0), [(1, "conflicting key")] * 2
    ),
    "conflict_with_a_bad_row": Case(numbered(2) + one(1, amount=0), [KEY, POSITIVE, ANY_SHARE], "hold", {"grain": ("fail", 2)}),
    "null_key": Case(numbered(2) + one(None) + one(None, amount=1), [KEY, ANY_SHARE], "publish", {"grain": ("quarantine", 2)}),
    "null_is_not_empty_text": Case(one(1, note=None) + one(1, note=""), [KEY], "hold", {"grain": ("fail", 2)}),
    "good_retry_of_a_bad_delivery": Case(
        one(1, sent=0) + one(1, sent=1) + one(1, sent=2),
        [rule("grain", key=["id"], ignore=["sent"]), must("sent > 0"), ANY_SHARE],
        "publish",
        counts=(3, 1, 1, 1),
    ),
    "grain_limited_by_where": Case(
        one(1, kind="a") * 2 + one(1, kind="b") * 2, [rule("grain", {"where": "kind = 'a'"}, key=["id"])], "publish", counts=(4, 3, 0, 1)
    ),
    "lowered_grain_keeps_conflicts": Case(
        one(1) * 2 + one(1, amount=5), [rule("grain", lowered(NEXT_MONTH), key=["id"])], "publish", {"grain": ("warn", 3)}, (3, 2, 0, 1)
    ),
    "two_grains": Case(one(1, code="a") + one(2, code="a"), [KEY, rule("grain", key=["code"])], "hold", counts=(2, 0, 2, 0)),
    "grain_on_a_plain_table": Case(numbered(2) + one(1) + one(None), [KEY], "hold", {"grain": ("fail", 3)}, model=PLAIN),
    "rules_guard_each_other": Case(
        one(1, n="7") + one(2, n="x") + one(3, n="-1") + one(4, n=None),
        [must("n <> 'x'", "cast(n as integer) > 0 -- a comment"), ANY_SHARE],
        "publish",
        set_aside=[(2, "n <> 'x'"), (3, "cast(n as integer) > 0 -- a comment"), (4, "n <> 'x'")],
    ),
    "a_line_break_in_quotes": Case(
        TWO_LINES, [KEY, must(ONE_LINE), ANY_SHARE], "publish", {"row_rules": ("quarantine", 1)}, set_aside=[(1, ONE_LINE)]
    ),
    "a_line_break_on_a_plain_table": Case(TWO_LINES, [must(ONE_LINE)], "hold", {"row_rules": ("fail", 1)}, model=PLAIN),
    "a_line_break_in_dollar_quotes": Case(TWO_LINES, [must("note <> $$a\nb$$")], "hold", {"row_rules": ("fail", 1)}),
    "a_line_break_in_batch_rules": Case(
        TWO_LINES,
        [rule("quarantine_cap", when="note = 'a\nb'"), rule("reconciles", {"where": ONE_LINE}, amount="amount", expected=10)],
        "hold",
        {"quarantine_cap": ("fail", 1), "reconciles": ("pass", 0)},
    ),
    "a_window_sees_retries_and_others": Case(SHARED_MAIL, [KEY, OWN_MAIL, ANY_SHARE], "publish", counts=(14, 10, 3, 1)),
    "a_window_on_a_plain_table": Case(SHARED_MAIL, [OWN_MAIL], "hold", {"row_rules": ("fail", 3)}, model=PLAIN),
    "keys_without_a_hash_function": Case(one("1") * 2, [KEY], "publish", counts=(2, 1, 0, 1), model={"types": {"id": "bit"}}),
    "no_cap_no_quarantine": Case(numbered(50) + one(0, amount=0), [POSITIVE], "hold", {"row_rules": ("fail", 1)}),
    "a_flag_cap_is_no_quarantine_cap": Case(
        numbered(2) + one(0, amount=0), [POSITIVE, rule("quarantine_cap", when="id < 0")], "hold", {"row_rules": ("fail", 1)}
    ),
    "warning_keeps_rows": Case(
        one(1, amount=0), [must("amount > 0", config=lowered(NEXT_MONTH))], "publish", {"row_rules": ("warn", 1)}, (1, 1, 0, 0)
    ),
    "warning_has_ended": Case(
        one(1, amount=0), [must("amount > 0", config=lowered(TUE))], "hold", {"row_rules": ("fail", 1)}, says="a warning until"
    ),
    "severity_warn_has_ended": Case(
        one(1, amount=0), [must("amount > 0", config={"severity": "warn", "meta": {"gate_review_by": str(TUE)}})], "hold"
    ),
    "disabled_is_a_warning": Case(
        one(1, amount=0), [must("amount > 0", config={"enabled": False})], "publish", {"row_rules": ("warn", 0)}, (1, 1, 0, 0)
    ),
    "exactly_the_cap": Case(numbered(49) + one(0, amount=0), [POSITIVE, rule("quarantine_cap")], "publish"),
    "just_over_the_cap": Case(
        numbered(48) + one(0, amount=0),
        [POSITIVE, rule("quarantine_cap")],
        "hold",
        says="1 of 49 rows (2.04%) quarantined, over the cap of 2%",
    ),
    "cap_by_count_and_group": Case(
        numbered(9, land="a") + one(10, land="b", amount=0) + one(11, land="c", amount=0),
        [POSITIVE, rule("quarantine_cap", max_rate=1, max_rows=0, by=["land"])],
        "hold",
        {"quarantine_cap": ("fail", 2)},
    ),
    "cap_warns_first": Case(
        numbered(9) + one(0, amount=0),
        [POSITIVE, rule("quarantine_cap", max_rate=0.5, warn_rate=0.05)],
        "publish",
        {"quarantine_cap": ("warn", 1)},
    ),
    "cap_on_flagged_rows": Case(numbered(4), [rule("quarantine_cap", when="id = 1", max_rate=0.2)], "hold", says="25%", model=PLAIN),
    "reference_is_one_version": Case(
        one(1, code="a") + one(2, code="b") + one(3, code=None),
        [known(pointer=raw("pointer")), ANY_SHARE],
        "publish",
        {"pinned_reference": ("quarantine", 2)},
        says="not in codes at v1",
    ),
    "reference_allows_null": Case(one(1, code="b") + one(2, code=None), [known(pin="v2", allow_null=True)], "publish"),
    "text_against_a_number": Case(
        one(1, code="10") + one(2, code="x"),
        [rule("pinned_reference", to=raw("totals"), columns=["code"], field="net", pin_column="land", pin="a"), ANY_SHARE],
        "publish",
        set_aside=[(2, "code is not in totals")],
    ),
    "pin_without_rows": Case(one(1, code="a"), [known(pin="v9"), ANY_SHARE], "hold", says="codes has no rows at v9"),
    "several_pins": Case(one(1, code="a"), [known(pointer=raw("codes")), ANY_SHARE], "hold", says="several rows"),
    "bad_lines": Case(
        line(1) + line(2, line_type="Sale") + line(3, quantity=0) + line(4, unit_price_cents=-1) + line(5, currency=None),
        [LINES, ANY_SHARE],
        "publish",
        set_aside=[(2, "unknown line type"), (3, "bad quantity"), (4, "bad unit price"), (5, "unknown currency")],
    ),
    "lines_as_text": Case(
        line(1, quantity="2.0") + line(2, quantity="two") + line(3, quantity="1.5"), [LINES, ANY_SHARE], "publish", counts=(3, 1, 2, 0)
    ),
    "lines_that_are_not_numbers": Case(
        line(1, quantity=2.0) + line(2, quantity=float("nan")), [LINES, ANY_SHARE], "publish", counts=(2, 1, 1, 0)
    ),
    "negative_quantity": Case(line(1) + line(2, quantity=-1, line_type="void"), [LINES, ANY_SHARE], "hold", {"refund_lines": ("fail", 1)}),
    "sales_minus_refunds": Case(
        line(1, quantity=90_000, unit_price_cents=2_000_000) + line(2, line_type="refund"),
        [LINES, rule("reconciles", expected=180_000_000_000 - 300)],
        "publish",
    ),
    "two_currencies": Case(line(1) + line(2, currency="EUR"), [LINES, rule("reconciles", expected=600)], "hold", says="several currencies"),
    "floats_add_up_as_written": Case(
        one(1, amount=0.1) + one(2, amount=1234567.2), [rule("reconciles", amount="amount", expected=1234567.3)], "publish"
    ),
    "edge_of_the_tolerance": Case(
        one(1, amount=Decimal("9.99"), land="a"), [ledger(tolerance=0.01, ledger_filter="land = 'a'")], "publish"
    ),
    "one_sided_groups": Case(one(1, land="a") + one(2, land="c"), [ledger(by=["land"])], "hold", {"reconciles": ("fail", 2)}),
    "commit_at_the_bound": Case(one(1, at=datetime(2026, 3, 3, 3)), [fresh()], "publish"),
    "stale_commit": Case(one(1, at=datetime(2026, 3, 3, 2, 59)), [fresh()], "hold", says="2.02 hours old"),
    "commit_in_the_future": Case(one(1, at=datetime(2026, 3, 3, 6, 1)), [fresh()], "hold", says="in the future"),
    "commit_at_infinity": Case(
        one(1, at="infinity"), [fresh()], "hold", {"fresh_commit": ("fail", 1)}, model={"types": {"at": "timestamp"}}
    ),
    "no_commit": Case(one(1), [fresh(checkpoint=raw("totals"), column="day", filter="land = 'z'")], "hold", says="has no commit"),
    "on_an_ephemeral_model": Case(
        line(1, code="a", at=TUE) * 2 + line(2, code="x", at=MON, quantity=0),
        [KEY, LINES, known(pin="v1"), fresh(max_age_hours=6), rule("reconciles", expected=600)],
        "hold",
        {
            "grain": ("fail", 2),
            "refund_lines": ("fail", 1),
            "pinned_reference": ("fail", 1),
            "fresh_commit": ("pass", 0),
            "reconciles": ("pass", 0),
        },
        model={"materialized": "ephemeral", "publish": None},
    ),
    "dbts_own_tests": Case(
        one(1) + one(2, amount=None),
        [],
        "hold",
        {"not_null": ("fail", 1), "unique": ("pass", 0)},
        model={"columns": {"amount": ["not_null"], "id": ["unique"]}},
    ),
}


@pytest.fixture(scope="module")
def night(new_workshop, engine):
    shop = new_workshop(engine)
    # None of these may reach a dbt_gate test.
    shop.settings(data_tests={"+limit": 1, "+store_failures": False, "+fail_calc": "count(*) + 0"})
    shop.load("codes", [{"code": code, "version": version} for code, version in [("a", "v1"), ("a", "v1"), (None, "v1"), ("b", "v2")]])
    shop.load("pointer", [{"version": "v1"}])
    shop.load("totals", [{"day": day, "land": land, "net": 10} for day, land in [(MON, "a"), (MON, "b"), (TUE, "a")]])
    for name, case in CASES.items():
        shop.table(name, case.rows, *case.tests, **case.model)
    return shop, shop.night(MON)


@pytest.mark.parametrize("name", CASES)
def test_rule(night, name):
    (shop, reply), case = night, CASES[name]
    verdict = reply[name]
    assert verdict.decision == case.decision
    assert not [finding for finding in verdict["findings"] if finding["outcome"] in ("error", "skipped")]
    assert {check: verdict.outcome(check) for check in case.outcomes} == case.outcomes
    assert case.says in " ".join(finding["message"] for finding in verdict["findings"])
    if case.counts:
        assert verdict.counts() == case.counts
    if case.set_aside:
        assert shop.kept(f"{name}__quarantine", "id, _gate_reason") == case.set_aside
    if "publish" not in case.model:
        assert len(shop.published(name)) == (verdict.counts()[1] if case.decision == "publish" else 0)


def test_dbt_shows_the_outcome_and_the_true_count(night):
    shop, reply = night
    shown = {result["unique_id"]: (result["status"], result.get("failures")) for result in shop.dbt_results()}
    assert shown[reply["bad_lines"].finding("refund_lines")["test"]] == ("warn", 4)
    assert shown[reply["conflict_picks_neither"].finding("grain")["test"]] == ("fail", 2)
    assert shown[reply["retries_collapse"].finding("grain")["test"]] == ("pass", 0)


def test_the_first_of_identical_retries_stays(night):
    assert night[0].published("good_retry_of_a_bad_delivery", "sent") == [(1,)]


def test_every_stored_query_runs(night):
    shop, _ = night
    evidence = [table for table in shop.tables() if table.startswith("main_dw_dbt_test__audit.")]
    stored = shop.sql(" union all ".join('select query from {}."{}" where failures > 0'.format(*table.split(".")) for table in evidence))
    queries = [query for (query,) in stored if query]
    assert len(queries) > 20
    shop.sql(";".join(queries))
