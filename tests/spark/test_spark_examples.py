"""The examples give the same decisions, counts and published rows on Spark as on PostgreSQL."""

import os
from datetime import date, datetime, timedelta, timezone
from pathlib import Path

import pytest
from example_nights import play_learning, told, with_example
from workshop import ROOT

from dbt_gate.commands.demo import NIGHTS


def test_learning_plays_its_three_nights(new_spark_shop, pg):
    on_spark, on_postgres = (play_learning(with_example(shop, "learning")) for shop in (new_spark_shop(), pg))

    assert [code for (code, _), *_ in on_spark] == [night.expected for night in NIGHTS]
    assert all(on_spark[-1][1:])
    for night, expected in zip(on_spark, on_postgres, strict=True):
        assert night == expected


def play_retail(shop, deliveries, columns):
    now = datetime.now(timezone.utc).replace(tzinfo=None)
    shop.load("lines", [{"day": each.day, **dict(zip(columns, line, strict=True))} for each in deliveries for line in each.lines])
    shop.load("deliveries", [{"day": each.day, "net_pence": each.net_pence, "loaded_at": now} for each in deliveries])
    shop.load("closed_days", [{"day": date(2010, 12, 18)}])
    shop.write("models/sources.yml", (ROOT / "examples/online_retail/models/sources.yml").read_text().replace("retail_raw", "raw"))
    nights = [told(shop.gate("build", "--day", each.day)) for each in deliveries]
    return nights, shop.rows("main_dw.invoice_lines", "day, invoice_no, stock_code, description, quantity, unit_price_pence, customer_id")


@pytest.mark.skipif(
    not os.environ.get("ONLINE_RETAIL_PATH"), reason="ONLINE_RETAIL_PATH does not name the folder of the shop's daily files"
)
def test_retail_plays_four_days(new_spark_shop, pg, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "examples/online_retail")
    from daily_files import COLUMNS, delivery_of

    deliveries = [delivery_of(Path(os.environ["ONLINE_RETAIL_PATH"]), date(2010, 12, 20) + timedelta(days=n)) for n in range(4)]
    on_spark, on_postgres = (play_retail(with_example(shop, "online_retail"), deliveries, COLUMNS) for shop in (new_spark_shop(), pg))

    print(*((code, products["retail"][1]) for code, products in on_spark[0]), sep="\n")
    assert {code for code, _ in on_spark[0]} == {0, 1}
    assert on_spark == on_postgres
