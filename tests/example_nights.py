"""Play an example in a workshop, to compare what it gives on two engines."""

import shutil

from workshop import ROOT, Workshop

from dbt_gate.commands.demo import LEFT_BY_RUNS, NIGHTS

STATUS = "product, day, published_at is not null, last_decision"


def with_example(shop: Workshop, name):
    shutil.copytree(ROOT / "examples" / name, shop.folder, ignore=LEFT_BY_RUNS, dirs_exist_ok=True)
    shop.write("packages.yml", {"packages": shop.packages})
    shop.write("profiles.yml", {name: {"target": "dev", "outputs": {"dev": shop.warehouse.target | {"schema": "main_dw", "threads": 2}}}})
    return shop


def told(reply):
    """All of a reply that does not depend on the clock."""
    assert "error" not in reply.json, reply.out
    return reply.code, {
        product["name"]: (
            product["decision"],
            product["models"],
            [(each["test"], each["outcome"], each["failures"], each.get("pin")) for each in product["findings"]],
        )
        for product in reply.json["products"]
    }


def play_learning(shop):
    nights = []
    for night in NIGHTS:
        if night.operation:
            assert shop.dbt("run-operation", night.operation).code == 0
        reply = shop.gate("build", "--day", night.day, *night.selection)
        nights.append(
            (told(reply), shop.rows("main_dw.completion"), shop.rows("main_dw.purchase_lines"), shop.rows("main_dw.gate_status", STATUS))
        )
    return nights
