"""`dbt_gate.rule` puts the package's tests on a model whose YAML belongs to another package."""

import pytest
from workshop import TUE, numbered, one

RULES = {
    "grain": "key=['id']",
    "row_rules": "rules=[{'reason': 'no amount', 'expression': 'amount > 0'}]",
    "quarantine_cap": "max_rate=0.3",
}


def install_vendor(shop):
    shop.write("vendor/dbt_project.yml", {"name": "vendor"})
    shop.write("vendor/models/orders.sql", "select * from raw.orders")
    shop.write("vendor/models/orders.yml", {"models": [{"name": "orders", "columns": [{"name": "id", "data_tests": ["not_null"]}]}]})
    shop.install("vendor", shop.folder / "vendor")
    shop.settings(models={"vendor": {"+materialized": "table", "+meta": {"gate_product": "sales", "gate_publish": True}}})


def test_rules_set_rows_aside_and_hold_the_batch(shop):
    install_vendor(shop)
    shop.load("orders", numbered(4) + one(1) + one(5, amount=0))
    for name, arguments in RULES.items():
        shop.write(f"tests/orders_{name}.sql", f"{{{{ dbt_gate.rule(ref('orders'), '{name}', {arguments}) }}}}")

    verdict = shop.night()["sales"]
    assert (verdict.decision, verdict.counts("orders")) == ("publish", (6, 4, 1, 1))
    assert (shop.rows("main_dw.orders", "id"), [row["id"] for row in shop.gate("quarantine", "list", "orders").json["rows"]]) == (
        [(1,), (2,), (3,), (4,)],
        [5],
    )

    shop.sql("update raw.orders set amount = 0 where id > 2")
    verdict = shop.night(TUE)["sales"]
    assert (verdict.decision, verdict.outcome("quarantine_cap")[0]) == ("hold", "fail")
    assert len(shop.rows("main_dw.orders")) == 4

    (row,) = shop.gate("audit").json["matrix"]
    assert row["assertions"]["uniqueness"]["status"] == "covered"
    gap = row["assertions"]["volume"]
    assert gap["yaml"] is None
    shop.write("tests/orders_volume.sql", gap["sql"])
    assert shop.gate("audit").json["matrix"][0]["assertions"]["volume"]["status"] == "covered"


@pytest.mark.parametrize(("call", "said"), [("'grian', key=['id']", "grian"), ("'grain', keys=['id']", "keys")])
def test_a_mistake_is_named(duck, call, said):
    install_vendor(duck)
    duck.write("tests/mistaken.sql", f"{{{{ dbt_gate.rule(ref('orders'), {call}) }}}}")
    reply = duck.gate("check", "--config-only")
    assert reply.code == 1 and said in reply.out
