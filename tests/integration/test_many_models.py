"""What keeps a product of many small models quick, and within the server's locks."""

import pytest
from postgres_server import postgres_server
from workshop import ANY_SHARE, KEY, Postgres, Workshop, must, numbered, one, raw, select_from


def flag(shop, name, *tests, **config):
    shop.model(name, *tests, sql=select_from(raw("rows")), publish=True, materialized="table", product="shop", **config)


def kept_for(shop, name):
    return sorted(table.split("__", 1)[1] for table in shop.tables() if table.startswith(f"main_dw_gate.{name}__"))


def test_a_model_has_a_quarantine_only_while_it_has_a_rule_or_a_queue(shop):
    shop.load("rows", numbered(2) + one(3, amount=0))
    flag(shop, "never")
    flag(shop, "once", KEY)
    flag(shop, "queued", must("amount > 0"), ANY_SHARE)
    assert shop.night().code == 0
    assert [name for name in ("never", "once", "queued") if "quarantine" in kept_for(shop, name)] == ["once", "queued"]

    flag(shop, "once")
    flag(shop, "queued")
    assert shop.night().code == 0
    assert kept_for(shop, "once") == kept_for(shop, "never") == ["batch", "stamp"]
    assert (shop.ids("queued"), shop.kept("queued__queue", "id, _gate_state")) == ([1, 2, 3], [(3, "released")])


@pytest.fixture
def parsed_files(monkeypatch):
    """The model files that dbt has parsed."""
    from dbt.parser.models import ModelParser

    names, parse_file = [], ModelParser.parse_file
    monkeypatch.setattr(ModelParser, "parse_file", lambda parser, block: names.append(block.name) or parse_file(parser, block))
    return names


READING_THE_DAY = {
    "a model": ("models/dated.sql", "{{ config(alias='of_' ~ var('gate_start')[-2:]) }} select 1 as id"),
    "its YAML": ("models/dated.yml", """models: [{name: dated, config: {alias: "of_{{ var('gate_start')[-2:] }}"}}]"""),
}


def test_a_new_day_is_a_partial_parse_unless_the_project_reads_the_day_as_it_is_parsed(duck, parsed_files):
    duck.load("rows", numbered(2))
    flag(duck, "orders")
    duck.write("models/dated.sql", "select 1 as id")
    assert duck.gate("build", "--day", "2026-03-01").code == 0
    assert parsed_files.count("orders") == 1

    parsed_files.clear()
    assert duck.gate("build", "--day", "2026-03-02", "--select", "orders").code == 0
    assert parsed_files == []

    for place, (file, text) in enumerate(READING_THE_DAY.values(), 1):
        duck.write("models/dated.sql", "select 1 as id")
        duck.write(file, text)
        for day in (f"{place}1", f"{place}1", f"{place}2"):
            assert duck.gate("build", "--day", f"2026-03-{day}").code == 0
            assert f"main_dw.of_{day}" in duck.tables()


def test_the_parse_of_a_build_has_its_options(duck):
    duck.load("rows", numbered(2))
    flag(duck, "orders")
    duck.settings(models={"shop": {"no_such_folder": {"+materialized": "view"}}})
    assert "no_such_folder" in duck.gate("build", "--warn-error").json["error"]
    assert duck.ids("orders") == []


@pytest.mark.long
def test_a_product_fits_the_locks_that_are_counted_for_it_and_a_larger_one_is_refused_unbuilt(tmp_path):
    few = {"max_locks_per_transaction": 10, "max_connections": 10, "max_wal_senders": 0, "wal_level": "minimal"}
    with postgres_server(**few) as port:
        shop = Workshop(tmp_path, Postgres(port))
        shop.load("rows", numbered(2))
        for number in range(32):
            flag(shop, f"model_{number}")
        refused = shop.night()
        assert refused.code == 2 and "Raise max_locks_per_transaction from 10 to 16" in refused.json["error"]
        assert shop.tables() == {"raw.rows"}

        for ending in ("sql", "yml"):
            (shop.folder / f"models/model_31.{ending}").unlink()
        for amount in (11, 12, 13):
            shop.sql(f"update raw.rows set amount = {amount} where id = 1")
            assert shop.night(gate_keep=1).code == 0
        assert shop.gate("rollback", "shop", "--reason", "wrong").code == 0
        assert shop.published("model_30") == [(1, 12), (2, 10)]
