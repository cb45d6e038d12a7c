"""The rules on Spark. All cases share one dbt run, and aim at what Spark's SQL does differently."""

import json
from datetime import date
from decimal import Decimal

import pytest
from test_prohibited_fields import FOUND, HARMLESS, PROHIBITED, VISA, one_value_a_row
from workshop import ANY_SHARE, KEY, MON, must, raw, rule, select_from

AWKWARD = "it's a \\ and ${env:HOME}"
LINE = {"line_type": "sale", "quantity": "2", "price": 150, "currency": "EUR", "course": "a", "tags": "a:1,b:2", "note": "x"}
LINES = [
    {"id": 1},
    {"id": 1, "tags": "b:2,a:1"},  # a retry, with its map in another order
    {"id": 2, "line_type": "refund", "quantity": "1.0"},
    {"id": 3, "note": "one\ntwo"},
    {"id": 4, "note": None},
    {"id": 4, "note": ""},  # a conflict
    {"id": None},
    {"id": 5, "quantity": "two"},
    {"id": 6, "currency": None},
    {"id": 7, "course": "retired"},
    {"id": 8, "note": AWKWARD},
]
# The window is Monday in Berlin: from 23:00 UTC on Sunday.
MOMENTS = ["2026-03-01 22:59:59.999999", "2026-03-01 23:00:00", "2026-03-02 22:59:59.999999", "2026-03-02 23:00:00"]
DAYS = [date(2026, 3, day) for day in (1, 2, 2, 3)]
TIME_COLUMNS = ("zoned", "plain", "day")


@pytest.fixture(scope="module")
def shop(new_spark_shop):
    shop = new_spark_shop()
    shop.load("lines", [line | {key: value for key, value in LINE.items() if key not in line} for line in LINES])
    shop.load("courses", [{"course": "a", "version": 2}, {"course": "retired", "version": 1}])
    shop.load("pointer", [{"version": 2}])
    shop.load("ledger", [{"currency": "EUR", "net": Decimal("450.25")}])
    shop.model(
        "lines",
        KEY,
        ANY_SHARE,
        rule("refund_lines", currencies=["EUR"], unit_price="price"),
        rule("row_rules", rules=[{"reason": AWKWARD, "expression": "note is null or note not like 'it%'"}]),
        rule("reconciles", ledger=raw("ledger"), ledger_amount="net", by=["currency"], tolerance=0.2),
        columns={"course": [rule("pinned_reference", to=raw("courses"), field="course", pin_column="version", pointer=raw("pointer"))]},
        sql="select * except (tags), note as `a note`, str_to_map(tags) as tags from {{ source('raw', 'lines') }}",
    )

    times = [{"id": n, "zoned": f"{at}Z", "plain": at, "day": day} for n, (at, day) in enumerate(zip(MOMENTS, DAYS, strict=True))]
    shop.load("times", times, zoned="timestamp", plain="timestamp_ntz")
    filters = ", ".join(f"{{{{ dbt_gate.in_window('{column}') }}}} as {column}" for column in TIME_COLUMNS)
    shop.model("windows", sql=f"select id, {filters} from {{{{ {raw('times')} }}}}", materialized="view")
    shop.model("as_text", sql="select * from (select '2026-03-02' as day) where {{ dbt_gate.in_window('day') }}", materialized="table")
    shop.model(
        "times",
        *(rule("fresh_commit", column=column, max_age_hours=5) for column in TIME_COLUMNS),
        *(rule("quarantine_cap", when="id in (1, 2)", day=column, by=[f"'{column}'"], max_rate=0.9) for column in TIME_COLUMNS),
        materialized="view",
    )

    shop.load("found", one_value_a_row({name: found + rest for name, (found, rest) in FOUND.items()}))
    shop.load("harmless", one_value_a_row(HARMLESS | {"doc": [json.dumps({"lesson": {"name": "x" * 50_000}})]}))
    shop.model("found", PROHIBITED, materialized="view")
    shop.model("harmless", PROHIBITED, materialized="view")
    shop.load_query("nested", f"select named_struct('a', array(map('Email', 1))) as deep, {VISA} as number, 'x' as `E-Mail`")
    shop.model("nested", PROHIBITED, must("number > 0"))
    shop.model("passing", PROHIBITED, sql=select_from(raw("nested")), materialized="ephemeral")

    shop.model("located", sql="select 1 as id", location_root=str(shop.folder / "elsewhere"))

    shop.dbt("build", gate_timezone="Europe/Berlin")
    return shop


@pytest.fixture(scope="module")
def evidence(shop):
    """A model's evidence rows for one check, in the order of their test's arguments."""
    nodes = json.loads((shop.folder / "target/manifest.json").read_text())["nodes"].values()

    def of(model, check, columns="outcome, failures"):
        tests = [node for node in nodes if node.get("attached_node") == f"model.shop.{model}" and node["test_metadata"]["name"] == check]
        return [
            row
            for test in sorted(tests, key=lambda test: test["name"])
            for row in shop.sql(f"select {columns} from {test['relation_name']}")
        ]

    return of


def test_only_a_text_window_and_a_location_end_in_an_error(shop):
    errors = {result["unique_id"]: result["message"] for result in shop.dbt_results() if result["status"] == "error"}
    assert sorted(errors) == ["model.shop.as_text", "model.shop.located"], errors
    assert "`location_root` cannot be set on a gated model" in errors["model.shop.located"]
    assert "a window needs a date or time column" in errors["model.shop.as_text"]


def test_the_split(shop):
    assert shop.rows("main_dw.lines", "id, `a note`") == [(1, "x"), (2, "x"), (3, "one\ntwo")]
    assert shop.kept("lines__quarantine", "id, _gate_reason") == [
        (4, "conflicting key"),
        (4, "conflicting key"),
        (5, "bad quantity"),
        (6, "unknown currency"),
        (7, "course is not in courses"),
        (8, AWKWARD),
        (None, "missing id"),
    ]
    assert not [table for table in shop.tables() if "tmp_" in table or "__gate_" in table]


def test_each_rule_counts_its_own(evidence):
    assert evidence("lines", "grain") == [("fail", 3)]
    assert evidence("lines", "refund_lines") == [("quarantine", 2)]
    assert evidence("lines", "row_rules") == [("quarantine", 1)]
    assert evidence("lines", "pinned_reference", "failures, pin") == [(1, "2")]
    assert evidence("lines", "quarantine_cap", "message") == [("7 of 11 rows (63.64%) quarantined, within the cap of 100%.",)]
    assert evidence("lines", "reconciles", "outcome, observed") == [("fail", -0.25)]


def test_explain_shows_the_rows(shop):
    sections = shop.gate("explain", "lines").json["sections"]
    assert [section["note"] for section in sections if "note" in section] == []
    assert [row["id"] for section in sections if section["title"].endswith("bad quantity") for row in section["rows"]] == [5]


def test_a_window_is_the_same_for_each_type_whatever_the_sessions_zone(shop):
    assert shop.rows("main_dw.windows") == [(n, *[day == MON] * 3) for n, day in enumerate(DAYS)]


def test_days_and_ages_are_too(evidence):
    assert evidence("times", "quarantine_cap", "failures, observed") == [(1, 1.0)] * 3
    assert sorted(evidence("times", "fresh_commit", "outcome, observed")) == [("fail", 6.0), ("fail", 6.0), ("pass", 5.0)]


def test_the_search_finds_what_it_finds_elsewhere(shop, evidence):
    ((query,),) = evidence("found", "prohibited_fields", "query")
    expected = sorted((case, place) for case, (values, _) in FOUND.items() for place in range(len(values)))
    assert sorted(shop.sql(f"select kind, place from ({query}) as failing")) == expected
    assert evidence("found", "prohibited_fields") == [("fail", len(expected))]
    assert evidence("harmless", "prohibited_fields") == [("pass", 0)]


@pytest.mark.parametrize("model", ["nested", "passing"])
def test_names_nested_keys_and_numbers_are_found(evidence, model):
    ((message,),) = evidence(model, "prohibited_fields", "message")
    assert message.startswith("Prohibited columns: E-Mail. deep holds the key email in 1 row. number holds a card number in 1 row.")


def test_a_prohibited_value_is_stored_nowhere(shop, evidence):
    assert evidence("nested", "row_rules") == [("skipped", 0)]
    assert shop.holders_of(VISA) == ["main_dw.found", "main_dw.harmless"]  # views of the raw tables
