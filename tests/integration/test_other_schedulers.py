"""dbt runs elsewhere, in one invocation or in many, and `enforce` has only its run_results.json."""

import shutil

from workshop import KEY, numbered, select_from

POSITIVE = "select * from {{ ref('orders') }} where amount < %s"


def fetch_results(shop, folder):
    (shop.folder / folder).mkdir(parents=True, exist_ok=True)
    shutil.copy(shop.folder / "target/run_results.json", shop.folder / folder)
    shutil.rmtree(shop.folder / "target")


def test_without_the_manifest_a_changed_test_does_not_count(duck):
    duck.table("orders", numbered(2), KEY)
    duck.write("tests/positive.sql", POSITIVE % 0)
    assert duck.dbt("build").code == 0
    fetch_results(duck, "fetched")

    duck.write("tests/positive.sql", POSITIVE % 100)
    verdict = duck.gate("enforce", "--results", "fetched/run_results.json")["orders"]
    assert verdict.decision == "undecided" and "may have changed since it ran" in verdict["message"]

    duck.write("tests/positive.sql", POSITIVE % 0)
    verdict = duck.gate("enforce", "--results", "fetched/run_results.json")["orders"]
    assert (verdict.decision, verdict["unique_ids"], duck.ids("orders")) == ("publish", ["model.shop.orders"], [1, 2])


def test_a_task_for_each_selector_and_a_folder_of_results(duck):
    duck.table("orders", numbered(2), KEY, product="sales")
    duck.model("copy", sql=select_from("ref('orders')"), materialized="table", publish=True, product="sales")
    duck.model("board", sql=select_from("ref('copy')"), materialized="table", product=None)
    assert "no run_results.json" in duck.gate("enforce", "--results", "models").json["error"]

    copy, orders = duck.text("list", "sales").out.split()
    for selector in (orders, copy):
        assert duck.dbt("build", "--select", selector).code == 0
        fetch_results(duck, f"tasks/{len(selector)}")
    reply = duck.gate("enforce", "--results", "tasks", "--no-followers")
    assert (reply.code, duck.ids("copy"), duck.rows("main_dw.board")) == (0, [1, 2], [])

    assert duck.dbt("build", "--select", *duck.text("list", "--followers").out.split()).code == 0
    assert len(duck.rows("main_dw.board")) == 2
