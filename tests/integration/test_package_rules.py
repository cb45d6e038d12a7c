"""`dbt_gate.rule` puts the package's tests on a model whose YAML belongs to another package."""

import pytest
from workshop import TUE, numbered, one

GATED = {"+materialized": "table", "+meta": {"gate_product": "sales", "gate_publish": True}}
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
    shop.settings(models={"vendor": GATED})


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


MISTAKES = {
    "grian": "{{ dbt_gate.rule(ref('orders'), 'grian', key=['id']) }}",
    "keys": "{{ dbt_gate.rule(ref('orders'), 'grain', keys=['id']) }}",
    "put `config()` after": "{{ config(where='id > 1') }} {{ dbt_gate.rule(ref('orders'), 'grain', key=['id']) }}",
}


@pytest.mark.parametrize(("said", "sql"), MISTAKES.items(), ids=list(MISTAKES))
def test_a_mistake_is_named(duck, said, sql):
    install_vendor(duck)
    duck.write("tests/mistaken.sql", sql)
    reply = duck.gate("check", "--config-only")
    assert reply.code == 1 and said in reply.out


def test_a_rule_takes_a_config_and_another_model(duck):
    install_vendor(duck)
    duck.load("orders", numbered(3) + one(4, amount=0))
    duck.model("known", sql="select range as id, 'v1' as version from range(3)", materialized="table", product=None)
    reference = "'pinned_reference', column_name='id', to=\"ref('known')\", field='id', pin_column='version', pin='v1'"
    duck.write("tests/known_ids.sql", f"{{{{ dbt_gate.rule(ref('orders'), {reference}) }}}} {{{{ config(where='id < 4') }}}}")
    lowered = "{{ config(severity='warn', meta={'gate_review_by': '2999-01-01', 'gate_owner': 'sales'}) }}"
    duck.write("tests/amounts.sql", f"{{{{ dbt_gate.rule(ref('orders'), 'row_rules', {RULES['row_rules']}) }}}} {lowered}")
    duck.write("tests/cap.sql", "{{ dbt_gate.rule(ref('orders'), 'quarantine_cap', max_rate=1) }}")

    hook = "{% do ref('known') %}"
    assert f'+pre-hook: "{hook}"' in duck.night()["sales"]["message"]
    duck.settings(models={"vendor": GATED | {"orders": {"+pre-hook": hook}}})
    verdict = duck.night()["sales"]
    assert (verdict.outcome("pinned_reference"), verdict.outcome("row_rules")) == (("quarantine", 1), ("warn", 1)), verdict["message"]
    assert duck.rows("main_dw.orders", "id") == [(1,), (2,), (4,)]
