"""`dbt-gate init`: its YAML is saved as it comes, and then has to build."""

from datetime import date, timedelta

import pytest
import yaml
from workshop import MON, in_window, raw, select_from

ORDERS = [
    {
        "order_id": n,
        "customer_id": n % 10,
        "product_id": 99 if n == 7 else n % 5,
        "status": ("placed", "shipped", "won't ship")[n % 3],
        "Sales Channel": ("web", "shop")[n % 2],
        "user": "ann.secret",
        "marital_status": ("secretly wed", "single")[n % 2],
        "source": ("secret@example.com", "app")[n % 2],
        "email": "secret@example.com",
        "amount": -5 if n == 3 else n,
        "ordered_on": date(2026, 1, 1) + timedelta(days=n % 20),
    }
    for n in range(1, 101)
]
MODELS = ("orders", "lines", "retried", "clashing", "daily", "cards", "keyless")


def checks(reply):
    (model,) = yaml.safe_load(reply.json["yaml"])["models"]
    entries = [{test: {}} if isinstance(test, str) else test for test in model["data_tests"]]
    return {name: body.get("arguments", {}) for entry in entries for name, body in entry.items()}


@pytest.fixture(scope="module")
def drafted(new_workshop, engine):
    shop = new_workshop(engine)
    shop.load("orders", ORDERS)
    shop.load("customers", [{"id": n} for n in range(10)])
    shop.load("products", [{"product_id": n} for n in range(5)])
    shop.load("lines", [{"order_id": n // 3 + 1, "line_number": n % 3, "price": 1.5} for n in range(60)])
    shop.load("retried", [{"id": n % 50, "amount": n % 50} for n in range(52)])
    shop.load("clashing", [{"id": n % 99, "batch_id": n // 99, "amount": n} for n in range(100)])
    shop.load("daily", [{"id": n, "day": MON} for n in range(5)])
    shop.load("cards", [{"id": n, "cardNumber": "secret"} for n in range(20)])
    shop.load("keyless", [{"visitor_id": n // 2, "day": MON} for n in range(6)])
    for name in MODELS:
        shop.write(f"models/{name}.sql", in_window(name) if name == "daily" else select_from(raw(name)))
    shop.write("models/lines.sql", select_from(raw("lines"), "-- depends_on: {{ ref('orders') }}"))
    shop.write("models/described.sql", "{{ config(materialized='incremental') }} select 1 as id, 2 as price")
    shop.write("models/schema.yml", {"models": [{"name": "described", "columns": [{"name": "price", "data_tests": ["not_null"]}]}]})
    shop.write("models/unbuilt.sql", "select 1 as id")
    assert shop.dbt("run", "--exclude", "unbuilt").code == 0
    replies = {name: shop.gate("init", name) for name in MODELS}
    for name, reply in replies.items():
        assert reply.code == 0, reply.err
        shop.write(f"models/{name}.yml", reply.json["yaml"])
    return shop, replies


def test_the_yaml_builds_and_publishes_every_row(drafted):
    shop, _ = drafted
    night = shop.night(MON, "--exclude", "unbuilt")
    assert {name: night[name].decision for name in MODELS} == dict.fromkeys(MODELS, "publish") | {"cards": "hold"}
    assert night["orders"].counts() == (100, 100, 0, 0)
    assert night["retried"].counts() == (52, 50, 0, 2)
    assert night["keyless"].counts() == (6, 6, 0, 0)
    assert night["daily"]["window"]["start"] == str(MON)
    assert night["cards"].finding("prohibited_fields")["outcome"] == "fail"


def test_it_finds_the_grain_and_does_not_widen_a_faulty_one(drafted):
    _, replies = drafted
    keys = {name: checks(reply).get("dbt_gate.grain", {}).get("key") for name, reply in replies.items()}
    expected = {"orders": ["order_id"], "lines": ["order_id", "line_number"], "clashing": None, "keyless": None}
    assert keys == {name: ["id"] for name in MODELS} | expected
    assert "Of 100 rows, 1 share a key with a different row" in replies["clashing"].json["yaml"]


def test_rules_that_hold_are_active_and_those_that_nearly_do_are_comments(drafted):
    _, replies = drafted
    tests, text = checks(replies["orders"]), replies["orders"].json["yaml"]
    rules = {rule["reason"]: rule["expression"] for rule in tests["dbt_gate.row_rules"]["rules"]}
    assert "'placed', 'shipped'" in rules["unknown status"]
    assert "('shop', 'web')" in rules["unknown Sales Channel"]
    assert "negative amount" not in rules
    assert "# 1 of 100 rows would break this.\n              # - reason: negative amount" in text
    assert tests["relationships"] == {"column_name": "customer_id", "to": "source('raw', 'customers')", "field": "id"}
    assert "# 1 of 100 values are not in raw.products.product_id" in text
    assert checks(replies["lines"])["relationships"]["to"] == "ref('orders')"
    assert "gate_on_fail: quarantine" in replies["lines"].json["yaml"]


def test_no_personal_or_prohibited_value_is_printed(drafted):
    _, replies = drafted
    assert not [name for name, reply in replies.items() if "secret" in reply.out + reply.err]
    assert "These look personal: marital_status, email" in replies["orders"].json["models"][0]["tests"][1]["evidence"]
    assert "This fails until the model drops: cardNumber" in replies["cards"].json["yaml"]


@pytest.mark.parametrize("engine", ["duckdb"], scope="module")
def test_limits_files_and_refusals(drafted):
    shop, _ = drafted
    first = shop.text("init", "described", "--rows", "1", "--output", "draft.yml")
    text = (shop.folder / "draft.yml").read_text()
    assert first.code == 0
    assert "negative price" in text and "missing price" not in text
    for words in ("the first 1 rows", "models/schema.yml has one", "mode: merge", "dbt-gate adopt described", "remove `materialized`"):
        assert words in " ".join(text.replace("# ", "").split())

    for arguments, cause in {
        ("described", "--output", "draft.yml"): "never overwritten",
        ("described", "--output", "models/second.yml"): "already has an entry",
        ("unbuilt",): "dbt run --select +unbuilt",
        ("order",): "Did you mean `orders`",
    }.items():
        reply = shop.gate("init", *arguments)
        assert reply.code == 2 and cause in reply.json["error"]
    assert (shop.folder / "draft.yml").read_text() == text
    assert not (shop.folder / "models/second.yml").exists()
