"""Rollbacks of several steps. The same four nights serve every case. test_kills.py has one on PostgreSQL."""

from decimal import Decimal

import pytest
from workshop import ANY_SHARE, DAILY, KEY, MERGE, MON, REPLACE, TUE, WED, must, numbered, one, raw, rule, select_from

pytestmark = pytest.mark.long
WHY = ("--reason", "a mistake")
PERSON, CARD, OTHER_CARD = "erase.me@x.org", "card 5555555555554444", "card 4111111111111111"
APPENDING = select_from(raw("copies"), "{% if is_incremental() %} where amount > 0 {% endif %}")
PRODUCTS = ("columns", "copies", "days", "people", "cards", "below")


def nights(shop):
    """Yield each night's day, once its rows are loaded."""
    shop.table("columns", numbered(3, note="a"), KEY)
    shop.table("copies", one(1) * 2, publish=True, materialized="incremental", sql=APPENDING)
    shop.table("days", numbered(2, day=MON), KEY, must("amount > 0"), ANY_SHARE, publish=DAILY)
    shop.table("people", numbered(2, email="a@x.org", loaded=1), rule("grain", key=["id"], ignore=["loaded"]), publish=MERGE)
    shop.table("cards", numbered(2, note="hi"))
    shop.model("below", sql=select_from("ref('days')"), publish=REPLACE)
    yield MON

    shop.load("columns", numbered(2, note="a", amount=Decimal(10), extra=None) + one(4, note=OTHER_CARD, amount=Decimal("0.5"), extra="x"))
    shop.load("days", numbered(3, 4, day=WED) + one(5, day=WED, amount=0))
    shop.load("people", one(2, amount=20, email="a@x.org", loaded=2) + one(3, email=PERSON, loaded=2))
    shop.load("cards", numbered(2, note="hi") + one(3, note=CARD))
    yield WED

    shop.load("columns", numbered(1, 4, amount=Decimal(7), extra="y"))
    shop.load("copies", one(1) + one(2))
    shop.load("days", numbered(6, 7, day=TUE))
    shop.load("people", one(3, email="b@x.org", loaded=3))
    shop.table("cards", numbered(2, note="hi") + one(3, note="masked"), rule("prohibited_fields"))
    assert shop.gate("quarantine", "purge", "people", "--where", f"email = '{PERSON}'").code == 0
    yield TUE

    # Only `days` changes, and an ignored column of `people`.
    shop.load("copies", one(1, amount=0))
    shop.load("people", one(3, email="b@x.org", loaded=4))
    shop.load("days", numbered(1, 2, day=MON, amount=11))
    yield MON


@pytest.fixture(scope="module")
def season(new_workshop):
    """The project, and what readers had of each product after each night."""
    shop, had = new_workshop("duckdb"), []
    allowing = [*(f"--product={name}" for name in PRODUCTS), "--allow=schema-change", "--allow=rewind", *WHY]
    for day in nights(shop):
        reply = shop.night(day, *allowing, gate_keep=3)
        assert reply.code == 0, reply.out
        had.append({name: readers_of(shop, name) for name in PRODUCTS})
    return shop, had


def readers_of(shop, name):
    """Each row by column name, with its values' types."""
    where = f"table_schema = 'main_dw_curated' and table_name = '{name}'"
    columns = sorted(column for (column,) in shop.sql(f"select column_name from information_schema.columns where {where}"))
    published_at = shop.rows("main_dw_curated.gate_status", "day, published_at", f"product = '{name}' and published_at is not null")
    return columns, repr(shop.published(name, ", ".join(columns))), published_at


def publishes(shop, name):
    return [run_id for (run_id,) in shop.kept("runs", "run_id", f"product = '{name}' and decision = 'publish'")]


def test_columns_go_back_with_their_rows_and_a_new_rule_applies_at_once(season):
    shop, had = season
    shop.model("columns", KEY, rule("prohibited_fields"), publish=REPLACE)
    assert (shop.gate("rollback", "columns", *WHY).code, shop.published("columns", "id, note")) == (0, [(1, "a"), (2, "a"), (4, None)])
    done = shop.gate("rollback", "columns", "--to", publishes(shop, "columns")[0], *WHY)
    assert (done.code, readers_of(shop, "columns")) == (0, had[0]["columns"]), done.out
    undone = shop.kept("runs", "publish_id", "product = 'columns' and decision = 'rollback'")
    assert undone == shop.kept("runs", "publish_id", f"run_id in {tuple(publishes(shop, 'columns')[1:])}")


def test_as_many_copies_go_as_were_added(season):
    shop, _ = season
    assert shop.ids("copies") == [1, 1, 1, 1, 1, 2]
    assert (shop.gate("rollback", "copies", "--to", publishes(shop, "copies")[0], *WHY).code, shop.ids("copies")) == (0, [1, 1])


def test_only_the_steps_that_are_kept_can_be_restored(season):
    shop, had = season
    first, second, third, _ = publishes(shop, "days")
    (status,) = shop.gate("status", "days", "--history").json["products"]
    assert [each["run_id"] for each in status["decisions"] if each["restorable"]] == [third, second, first]

    preview = shop.gate("rollback", "days", "--to", first, "--dry-run").json
    assert (len(preview["taken_back"]), preview["built_on"], readers_of(shop, "days")) == (3, ["below"], had[3]["days"])
    shop.sql("delete from main_dw_curated.days where id = 4")
    assert "changed by hand" in shop.gate("rollback", "days", "--to", first, "--dry-run").json["error"]
    shop.sql(f"insert into main_dw_curated.days values (4, 10, '{WED}')")

    done = shop.gate("rollback", "days", "--to", first, *WHY)
    assert (readers_of(shop, "days"), shop.kept("days__queue", "id", "_gate_product = 'days'")) == (had[0]["days"], [])
    assert "until rebuilt: below" in done.json["message"]
    assert "gate_keep" in shop.gate("rollback", "days", *WHY).json["error"]
    assert not [table for table in shop.tables() if "days__replaced" in table or "days__added" in table]


def test_what_was_erased_or_is_prohibited_does_not_come_back_or_block_the_way(season):
    shop, had = season
    assert shop.holders_of(PERSON) == shop.holders_of(CARD) == []
    assert (shop.gate("rollback", "people", *WHY).code, shop.published("people", "id, amount")) == (0, [(1, 10), (2, 20)])
    assert (shop.gate("rollback", "people", *WHY).code, readers_of(shop, "people")) == (0, had[0]["people"])
    done = shop.gate("rollback", "cards", "--to", publishes(shop, "cards")[0], *WHY)
    assert (done.code, readers_of(shop, "cards")) == (0, had[0]["cards"]), done.out


def test_models_whose_long_names_begin_alike_each_keep_their_own_steps(pg):
    busy, idle = ("x" * 54 + ending for ending in ("_busy", "_idle"))
    for night in range(3):
        pg.table(busy, numbered(3) + one(4, amount=night), KEY)
        pg.table(idle, numbered(3) + one(4, amount=min(night, 1)), KEY)
        assert pg.night(MON, gate_keep=1).code == 0
    assert pg.sql("select count(*) from pg_tables where tablename ~ '__(replaced|added)_'") == [(4,)]
    assert pg.gate("rollback", idle, *WHY).code == 0
    assert pg.published(idle)[-1] == (4, 0)
