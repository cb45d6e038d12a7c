"""`dbt-gate init`: its YAML is saved as it comes, and then has to build."""

from datetime import date, timedelta

import pytest
import yaml
from workshop import MON, ROOT, in_window, raw, select_from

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


def entry(reply, name):
    return next(model for model in yaml.safe_load(reply.json["yaml"])["models"] if model["name"] == name)


def checks(reply, name):
    model = entry(reply, name)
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
    shop.load("visits", [{"id": n} for n in range(5)])
    shop.load("cards", [{"id": n, "cardNumber": "secret"} for n in range(20)])
    shop.load("keyless", [{"visitor_id": n // 2, "day": MON} for n in range(6)])
    for name in MODELS:
        shop.write(f"models/{name}/{name}.sql", in_window(name) if name == "daily" else select_from(raw(name)))
    shop.write("models/lines/lines.sql", select_from(raw("lines"), "-- depends_on: {{ ref('orders') }}"))
    past = "{% if is_incremental() %} where id > (select max(id) from {{ this }}) {% endif %}"
    shop.write("models/visits/visits.sql", select_from(raw("visits"), past))
    shop.settings(models={"shop": {"visits": {"+materialized": "incremental"}}})
    shop.write("models/described.sql", "{{ config(materialized='incremental', unique_key='id') }} select 1 as id, 2 as price")
    shop.write("models/schema.yml", {"models": [{"name": "described", "columns": [{"name": "price", "data_tests": ["not_null"]}]}]})
    shop.write("models/unbuilt.sql", "select 1 as id")
    assert shop.dbt("run", "--exclude", "unbuilt").code == 0
    reply = shop.gate("init", "--select", "shop", "--exclude", "described", "--output", "models/drafted.yml")
    assert reply.code == 0, reply.err
    return shop, reply


def test_the_yaml_builds_and_publishes_every_row(drafted):
    shop, _ = drafted
    shop.load("visits", [{"id": n} for n in range(3, 8)])
    night = shop.night(MON, "--exclude", "unbuilt")
    assert (night["visits"].counts(), shop.rows("main_dw.visits")) == ((3, 3, 0, 0), [(n,) for n in range(8)])
    assert {name: night[name].decision for name in MODELS} == dict.fromkeys(MODELS, "publish") | {"cards": "hold"}
    assert night["orders"].counts() == (100, 100, 0, 0)
    assert night["retried"].counts() == (52, 50, 0, 2)
    assert night["keyless"].counts() == (6, 6, 0, 0)
    assert night["daily"]["window"]["start"] == str(MON)
    assert night["cards"].finding("prohibited_fields")["outcome"] == "fail"


def test_a_draft_leaves_the_mode_to_dbts_config_and_names_what_it_left_out(drafted):
    _, reply = drafted
    published = [entry(reply, name)["config"]["meta"]["gate_publish"] for name in ("orders", "visits", "daily")]
    assert published == [True, True, {"mode": "window", "column": "day"}]
    assert reply.json["left_out"] == ["unbuilt is not built in the target dev. Run: dbt run --select +unbuilt --target dev"]


def test_it_finds_the_grain_and_does_not_widen_a_faulty_one(drafted):
    _, reply = drafted
    keys = {name: checks(reply, name).get("dbt_gate.grain", {}).get("key") for name in MODELS}
    expected = {"orders": ["order_id"], "lines": ["order_id", "line_number"], "clashing": None, "keyless": None}
    assert keys == {name: ["id"] for name in MODELS} | expected
    assert "Of 100 rows, 1 share a key with a different row" in reply.json["yaml"]


def test_rules_that_hold_are_active_and_those_that_nearly_do_are_comments(drafted):
    _, reply = drafted
    tests, text = checks(reply, "orders"), reply.json["yaml"]
    rules = {rule["reason"]: rule["expression"] for rule in tests["dbt_gate.row_rules"]["rules"]}
    assert "'placed', 'shipped'" in rules["unknown status"]
    assert "('shop', 'web')" in rules["unknown Sales Channel"]
    assert "negative amount" not in rules
    assert "# 1 of 100 rows would break this.\n              # - reason: negative amount" in text
    assert tests["relationships"] == {"column_name": "customer_id", "to": "source('raw', 'customers')", "field": "id"}
    assert "# 1 of 100 values are not in raw.products.product_id" in text
    assert checks(reply, "lines")["relationships"]["to"] == "ref('orders')"
    assert "gate_on_fail: quarantine" in reply.json["yaml"]


def test_no_personal_or_prohibited_value_is_printed(drafted):
    _, reply = drafted
    assert "secret" not in reply.out + reply.err
    assert "These look personal: marital_status, email" in str(reply.json["models"])
    assert "This fails until the model drops: cardNumber" in reply.json["yaml"]


@pytest.mark.parametrize("engine", ["duckdb"], scope="module")
def test_limits_files_and_refusals(drafted):
    shop, _ = drafted
    first = shop.text("init", "described", "--rows", "1", "--output", "draft.yml")
    text = (shop.folder / "draft.yml").read_text()
    assert first.code == 0
    assert "negative price" in text and "missing price" not in text
    for words in ("the first 1 rows", "models/schema.yml has one", "gate_publish: true"):
        assert words in " ".join(text.replace("# ", "").split())

    for arguments, cause in {
        ("described", "--output", "draft.yml"): "never overwritten",
        ("described", "--output", "models/second.yml"): "already has an entry",
        ("unbuilt",): "dbt run --select +unbuilt",
        ("--select", "nothing"): "selects none",
        ("order",): "Did you mean `orders`",
    }.items():
        reply = shop.gate("init", *arguments)
        assert reply.code == 2 and cause in reply.json["error"]
    assert (shop.folder / "draft.yml").read_text() == text
    assert not (shop.folder / "models/second.yml").exists()


def test_without_a_model_it_writes_the_macro_file_and_needs_no_warehouse(duck):
    (duck.folder / "macros/dbt_gate.sql").unlink()
    duck.profile(path="no/such/folder.duckdb")
    duck.settings(**{"macro-paths": ["jinja/own"], "models": {"shop": {"marts": {"+meta": {"gate_product": "sales"}}}}})
    duck.write("models/marts/orders.sql", "select 1")
    duck.write("vendor/dbt_project.yml", {"name": "vendor"})
    duck.write("vendor/models/events.sql", "select 1")
    duck.install("vendor", duck.folder / "vendor")

    setup, meta = duck.gate("init").json, {"gate_product": "sales", "gate_owner": "your-team", "gate_publish": True}
    assert (duck.folder / "jinja/own/dbt_gate.sql").read_text() == (ROOT / "starter/dbt_gate.sql").read_text()
    assert yaml.safe_load(setup["config"])["models"]["shop"]["marts"]["+meta"] == meta
    assert yaml.safe_load(setup["package_configs"]["vendor"])["models"]["vendor"]["+meta"]["gate_publish"]

    duck.write("jinja/own/dbt_gate.sql", "{# mine #}")
    assert duck.text("init").code == 0
    assert (duck.folder / "jinja/own/dbt_gate.sql").read_text() == "{# mine #}\n" + (ROOT / "starter/dbt_gate.sql").read_text()


def test_a_project_with_macros_of_its_own_or_an_old_config_is_told_what_to_change(duck):
    (duck.folder / "macros/dbt_gate.sql").unlink()
    own_ref = "{% macro ref() %}{{ return(builtins.ref(*varargs)) }}{% endmacro %}"
    own_incremental = "{% macro is_incremental() %}{{ return(dbt.is_incremental()) }}{% endmacro %}"
    duck.write("macros/own.sql", own_ref + own_incremental)
    duck.model("orders", sql="select 1 as id", publish={"mode": "replace", "schema": "curated"})

    told = duck.text("init").out
    for words in ("own.sql has your own `ref`. Wrap", "own.sql has your own `is_incremental`", "To upgrade from dbt_gate 0.1"):
        assert words in told

    duck.model("orders", sql="select 1 as id", publish=True)
    duck.write("macros/own.sql", own_ref.replace("builtins.ref(*varargs)", "dbt_gate.route(builtins.ref(*varargs))") + own_incremental)
    refused = duck.gate("build")
    assert (refused.code, "dbt-gate init" in refused.err) == (2, True)


def test_a_project_with_a_materialization_of_its_own_is_told_what_to_begin_it_with(duck):
    (duck.folder / "macros/dbt_gate.sql").unlink()
    own = "{% materialization table, adapter='duckdb' %}FIRST{{ return(dbt.materialization_table_duckdb()) }}{% endmaterialization %}"
    duck.write("macros/own.sql", own.replace("FIRST", ""))
    duck.model("orders", sql="select 1 as id", publish=True, materialized="table")
    (edit,) = duck.gate("init").json["edits"]
    assert (duck.gate("build").code, duck.ids("orders")) == (2, [])

    duck.write("macros/own.sql", own.replace("FIRST", edit.split("Begin it with: ")[1]))
    assert (duck.gate("build").code, duck.ids("orders")) == (0, [1])
