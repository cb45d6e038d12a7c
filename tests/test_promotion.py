"""Tests of dbt and dbt-utils as row rules. The oracle is the same test, unpromoted, on a plain copy of the rows."""

from workshop import ANY_SHARE, raw, select_from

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


def add_model(shop, name, cases, meta, *own, **model):
    by_column = {}
    for number, ((column, test, arguments, config), _) in enumerate(cases):
        entry = {test: {"name": f"{name}_{number}", "arguments": arguments, "config": config | meta}}
        by_column.setdefault(column, []).append(entry)
    on_model = by_column.pop(None, [])
    columns = {column: {"quote": column != column.lower(), "data_tests": tests} for column, tests in by_column.items()}
    shop.model(name, *own, *on_model, columns=columns, sql=select_from(raw("items")), **model)


def promote(shop, cases):
    shop.load("items", ROWS)
    shop.load("parents", [{"id": 1}, {"id": 1}, {"id": None}])
    add_model(shop, "promoted", cases, {"meta": {"gate_on_fail": "quarantine"}}, ANY_SHARE, publish={"mode": "replace"})
    add_model(shop, "oracle", cases, {}, materialized="view")
    night = shop.night()

    def results(product):
        found = {finding["test"].split(".")[2]: finding for finding in night[product]["findings"]}
        return [(found[f"{product}_{number}"]["outcome"], found[f"{product}_{number}"]["failures"]) for number in range(len(cases))]

    assert results("promoted") == [("quarantine" if broken else "pass", len(broken)) for _, broken in cases]
    assert results("oracle") == [("fail" if broken else "pass", len(broken)) for _, broken in cases]
    assert set(shop.ids("promoted")) == {row["id"] for row in ROWS}.difference(*(broken for _, broken in cases))
    return night


def test_dbts_tests_set_aside_the_rows_that_they_would_fail(shop):
    promoted = {"config": {"meta": {"gate_on_fail": "quarantine"}}}
    shop.model("uncapped", columns={"code": [{"not_null": promoted}]}, sql=select_from(raw("items")))
    shop.model("unpromotable", ANY_SHARE, columns={"id": [{"unique": promoted}]}, sql=select_from(raw("items")))
    night = promote(shop, DBT)

    assert (night["uncapped"].decision, night["uncapped"].outcome("not_null")) == ("hold", ("fail", 1))
    assert night["unpromotable"].decision == "hold"
    assert "cannot promote this test" in night["unpromotable"].finding("unique")["message"]


def test_dbt_utils_tests_set_aside_the_rows_that_they_would_fail(shop, dbt_utils):
    shop.install("dbt_utils", dbt_utils)
    promote(shop, UTILS)
