"""Tests of dbt and dbt-utils as row rules. The oracle is the same test, unpromoted, on a plain copy of the rows."""

import os

import pytest
from workshop import ANY_SHARE, REPLACE, raw, select_from

ROWS = [
    dict(zip(("id", "code", "amount", "parent", "Label", "flag"), values, strict=True))
    for values in [
        (1, "a", 5, 1, "x", True),
        (2, "o'b", 1, 1, "x", True),
        (3, None, None, None, None, None),
        (4, "z", 10, 1, "x", True),
        (5, "a", 11, 9, " ", False),
        (6, "a", 0, 9, "", True),
    ]
]
#: (column, test, arguments, config), and the ids that break it.
DBT = [
    (("code", "not_null", {}, {}), {3}),
    (("amount", "not_null", {}, {"where": "id > 3"}), set()),
    (("code", "accepted_values", {"values": ["a", "o''b"]}, {}), {4}),
    (("flag", "accepted_values", {"values": [True], "quote": False}, {}), {5}),
    (("parent", "relationships", {"to": raw("parents"), "field": "id"}, {}), {5, 6}),
]
UTILS = [
    ((None, "dbt_utils.expression_is_true", {"expression": "amount > 0 or code = 'z'"}, {}), {6}),
    (("amount", "dbt_utils.expression_is_true", {"expression": "<= 10"}, {}), {5}),
    (("amount", "dbt_utils.accepted_range", {"min_value": 0, "max_value": 10}, {}), {5}),
    (("amount", "dbt_utils.accepted_range", {"min_value": 0, "max_value": "parent * 10", "inclusive": False}, {}), {4, 6}),
    (("Label", "dbt_utils.not_empty_string", {}, {}), {5, 6}),
    (("Label", "dbt_utils.not_empty_string", {"trim_whitespace": False}, {}), {6}),
]
CASES = {"dbt": DBT, "dbt_utils": UTILS}


def add_model(shop, name, cases, meta, *own, **model):
    by_column = {}
    for number, ((column, test, arguments, config), _) in enumerate(cases):
        entry = {test: {"name": f"{name}_{number}", "arguments": arguments, "config": config | meta}}
        by_column.setdefault(column, []).append(entry)
    on_model = by_column.pop(None, [])
    columns = {column: {"quote": column != column.lower(), "data_tests": tests} for column, tests in by_column.items()}
    shop.model(name, *own, *on_model, columns=columns, sql=select_from(raw("items")), **model)


@pytest.fixture(scope="module")
def story(new_workshop, engine, request):
    shop = new_workshop(engine)
    shop.load("items", ROWS)
    shop.load("parents", [{"id": 1}, {"id": 1}, {"id": None}])
    packages = ["dbt"]
    if os.environ.get("DBT_UTILS_PATH"):
        shop.install("dbt_utils", request.getfixturevalue("dbt_utils"))
        packages.append("dbt_utils")

    promoted = {"meta": {"gate_on_fail": "quarantine"}}
    for package in packages:
        add_model(shop, f"promoted_{package}", CASES[package], promoted, ANY_SHARE, publish=REPLACE)
        add_model(shop, f"oracle_{package}", CASES[package], {}, materialized="view")
    shop.model("uncapped", columns={"code": [{"not_null": {"config": promoted}}]}, sql=select_from(raw("items")))
    shop.model("unpromotable", columns={"id": [{"unique": {"config": promoted}}]}, sql=select_from(raw("items")))
    shop.verdicts = shop.night()
    return shop


@pytest.mark.parametrize("package", CASES)
def test_a_promoted_test_sets_aside_the_rows_that_it_would_fail(story, package, request):
    if package == "dbt_utils":
        request.getfixturevalue("dbt_utils")
    broken = [ids for _, ids in CASES[package]]

    for product, outcome in ((f"promoted_{package}", "quarantine"), (f"oracle_{package}", "fail")):
        found = {each["test"].split(".")[2]: (each["outcome"], each["failures"]) for each in story.verdicts[product]["findings"]}
        assert [found[f"{product}_{number}"] for number in range(len(broken))] == [(outcome if ids else "pass", len(ids)) for ids in broken]
    assert set(story.ids(f"promoted_{package}")) == {row["id"] for row in ROWS}.difference(*broken)


def test_without_a_cap_a_breach_holds_the_batch(story):
    assert (story.verdicts["uncapped"].decision, story.verdicts["uncapped"].outcome("not_null")) == ("hold", ("fail", 1))


def test_a_test_that_cannot_be_promoted_is_a_mistake(story):
    assert story.verdicts["unpromotable"].decision == "hold"
    assert "cannot promote this test" in story.verdicts["unpromotable"].finding("unique")["message"]
