"""On PostgreSQL, a batch finds its rows in a long table by the key's index."""

import psycopg2
import pytest
from workshop import DAILY, MERGE, MON, TUE, rule

HISTORY = 5000
BY_CODE = rule("grain", key=["code"])
ASKED = [{"columns": ["code"]}]


def history(code="cast(n as text)"):
    return f"select {code} as code, 0 as amount, date '{MON}' as day from generate_series(1, {HISTORY}) as series (n)"


def batch(*codes):
    return " union all ".join(f"select {code} as code, {n} as amount, date '{TUE}' as day" for n, code in enumerate(codes, 1))


def indexes_on(shop, table):
    definitions = shop.sql(f"select substring(indexdef from '\\((.*)\\)') from pg_indexes where tablename = '{table}' order by 1")
    return [columns for (columns,) in definitions]


@pytest.fixture(scope="module")
def nights(new_workshop):
    shop = new_workshop("postgres")

    def models(moved, grouped, recoded):
        shop.model("moved", BY_CODE, sql=moved, publish=DAILY)
        shop.model("grouped", sql=grouped, publish=MERGE | {"key": ["code"]}, columns={"code": ["not_null"]})
        shop.model("tested", sql=grouped, publish=MERGE | {"key": ["code"]}, columns={"code": ["unique"]})
        shop.model("recoded", BY_CODE, sql=recoded, publish=MERGE)
        shop.model("ranged", BY_CODE, sql=moved, publish=MERGE, indexes=ASKED if moved != history() else [])

    models(history(), history(), history())
    assert shop.night(MON).code == 0
    models(batch("text '7'", "'new'"), batch("text '7'", "'7'"), batch(7, 0))
    products = [f"--product={name}" for name in ("moved", "grouped", "tested", "recoded", "ranged")]
    return shop, shop.night(TUE, *products, "--allow=schema-change", "--allow=rewrite", "--reason=a new key")


def test_a_key_leaves_the_day_that_it_was_in(nights):
    shop, _ = nights
    assert shop.sql("select code, day from main_dw_curated.moved where code in ('7', 'new') order by 1") == [("7", TUE), ("new", TUE)]
    assert shop.sql("select count(*) from main_dw_curated.moved") == [(HISTORY + 1,)]


def test_a_key_that_comes_twice_finds_its_row_once(nights):
    shop, second = nights
    (change,) = second["grouped"]["tables"].values()
    assert (change["added"], change["changed"], change["removed"]) == (1, 1, 0)
    assert shop.sql("select amount from main_dw_curated.grouped where code = '7' order by 1") == [(1,), (2,)]


def test_unique_still_sees_the_whole_next_version(nights):
    _, second = nights
    assert (second["tested"].decision, second["tested"].outcome("unique")) == ("hold", ("fail", 1))


def test_the_index_of_a_text_key_does_not_stand_in_for_one_that_the_model_asks_for(nights):
    shop, _ = nights
    assert indexes_on(shop, "ranged") == ["code", "code text_pattern_ops"]


def test_a_text_key_can_become_a_number_and_go_back(nights):
    shop, second = nights
    assert (second["recoded"].decision, indexes_on(shop, "recoded")) == ("publish", ["code"])
    assert shop.sql("select count(*), sum(code) from main_dw_curated.recoded where amount > 0") == [(2, 7)]
    assert shop.gate("rollback", "recoded", "--reason", "a mistake").code == 0
    assert shop.sql("select count(*), max(code) from main_dw_curated.recoded") == [(HISTORY, "999")]


def test_a_foreign_key_can_rest_on_the_index_of_a_text_key(nights):
    shop, _ = nights
    shop.sql("create table main_dw_curated.child (code text references main_dw_curated.moved (code))")
    with pytest.raises(psycopg2.errors.ForeignKeyViolation, match="absent"):
        shop.sql("insert into main_dw_curated.child values ('new'), ('absent')")
