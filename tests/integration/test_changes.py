"""Each way of finding what a publish changes gives the same table and counts, and can be taken back."""

from decimal import Decimal

import pytest
from workshop import KEY, MERGE, MON, REPLACE, TUE, numbered, one, raw, rule, select_from

from dbt_gate.publish.difference import MANY
from dbt_gate.warehouse.transactional import FEW_ROWS

WHY = ("--reason", "a mistake")
PERSON, CARD = "erase.me@x.org", "card 5555555555554444"
IGNORING = rule("grain", key=["id"], ignore=["loaded"])
BY_NAME = rule("grain", key=["name"])
#: Each with its tests, its two batches, a row that is then put in by hand, and the rows added, changed and removed.
REPLACED = {
    "changed": ([KEY], numbered(4), numbered(3) + one(4, amount=11) + one(5), None, (1, 1, 0)),
    "swapped": ([KEY], numbered(4), numbered(2) + one(3, amount=None) + one(5), None, (1, 1, 1)),
    "shorter": ([KEY], numbered(4), numbered(3), None, (0, 0, 1)),
    "stray": ([KEY], numbered(4), numbered(4), "(null, 10)", (0, 0, 1)),
    "keyless": ([], numbered(4), numbered(3) + one(None), None, (1, 0, 1)),
    "doubled": ([], numbered(4), numbered(4), "(1, 10)", (0, 0, 1)),
    "doubling": ([], numbered(4), numbered(3) + one(1), None, (1, 0, 1)),
}
#: A longer table is compared in scratch tables.
PADDING = f"union all select cast(n as integer), 10 from generate_series(100, {100 + FEW_ROWS}) as series (n)"
#: Batches that a weak sum of hashes takes for one.
LOOKALIKES = {
    "negated": (one(1, amount=Decimal(5)), one(1, amount=Decimal(-5))),
    "traded": (one(1, amount=1) + one(2, amount=2), one(1, amount=2) + one(2, amount=1)),
    "folded": (one(1, amount=0), one(1, amount=2**32 + 1)),
}


def rewritten(first_amount):
    """All rows but one have another amount each night."""
    rows = f"generate_series(1, {2 * MANY}) as series (n)"
    return f"select cast(n as integer) as id, case when n = 1 then 0 else {first_amount} end as amount from {rows}"


def load(shop, night):
    for name, (tests, *batches, _, _) in REPLACED.items():
        shop.table(name, batches[night], *tests)
        shop.model(f"{name}_long", *tests, sql=select_from(raw(name), PADDING), publish=REPLACE)
    for name, batches in LOOKALIKES.items():
        shop.table(name, batches[night], KEY, types={"amount": "numeric(18,4)" if name == "negated" else "bigint"})
    shop.table("shuffled", numbered(3, loaded=night)[:: 1 - 2 * night], IGNORING)
    shop.table("reloaded", numbered(2, loaded=night), IGNORING)
    shop.table("revised", numbered(2, loaded=night, amount=night), IGNORING)
    for name in ("rewritten", "referred"):
        shop.model(name, KEY, sql=rewritten(night), publish=True)
    shop.table("people", [{"name": PERSON if night else "a@x.org"}], BY_NAME, publish=MERGE)
    shop.table("cards", [{"name": CARD if night else "none"}], BY_NAME, publish=MERGE)
    shop.load("nameless", one(None, amount=night) + one(night))
    shop.model(
        "nameless",
        sql=select_from(raw("nameless"), "{% if is_incremental() %}{% endif %}"),
        publish=True,
        materialized="incremental",
        unique_key="id",
    )


@pytest.fixture(scope="module")
def nights(new_workshop, engine):
    shop = new_workshop(engine)
    load(shop, 0)
    first = shop.night(MON)
    assert first.code == 0, first.out
    for name, (*_, by_hand, _) in REPLACED.items():
        if by_hand:
            shop.sql("; ".join(f"insert into main_dw_curated.{table} values {by_hand}" for table in (name, f"{name}_long")))
    if engine == "postgres":
        shop.sql("""
            alter table main_dw_curated.rewritten set (autovacuum_enabled = false);
            create table raw.child as select 2 as id;
            alter table raw.child add foreign key (id) references main_dw_curated.referred (id) on delete cascade""")
    load(shop, 1)
    second = shop.night(TUE)
    assert second.code == 0, second.out
    return shop, first, second


def change_of(reply, name):
    (table,) = reply[name]["tables"].values()
    return table


def counts_of(reply, name):
    return tuple(change_of(reply, name)[kind] for kind in ("added", "changed", "removed"))


@pytest.mark.parametrize("name", REPLACED)
def test_the_table_becomes_the_batch(nights, name):
    shop, _, second = nights
    assert (shop.published(name), counts_of(second, name)) == (shop.rows(f"raw.{name}"), REPLACED[name][-1])
    unpadded = shop.rows(f"main_dw_curated.{name}_long", where="coalesce(id, 0) < 100")
    assert (unpadded, counts_of(second, f"{name}_long")) == (shop.published(name), REPLACED[name][-1])


@pytest.mark.parametrize("name", ["swapped", "doubling"])
def test_a_short_table_and_a_long_one_go_back_alike(nights, name):
    shop, _, _ = nights
    for table in (name, f"{name}_long"):
        assert shop.gate("rollback", table, *WHY).code == 0
        assert shop.rows(f"main_dw_curated.{table}", where="id < 100") == [(id, 10) for id in (1, 2, 3, 4)]


def test_a_checksum_follows_the_values_and_not_their_order(nights):
    _, first, second = nights
    same = [name for name in [*LOOKALIKES, "shuffled"] if change_of(first, name)["checksum"] == change_of(second, name)["checksum"]]
    assert same == ["shuffled"]


def test_a_rerun_that_changes_ignored_columns_alone_is_unchanged(nights):
    _, _, second = nights
    assert [name for name in ("shuffled", "reloaded", "revised") if "unchanged" in second[name]["message"]] == ["shuffled", "reloaded"]


def test_a_table_that_is_mostly_new_is_counted_exactly_and_keeps_what_refers_to_it(nights):
    shop, _, second = nights
    for name in ("rewritten", "referred"):
        assert counts_of(second, name) == (0, 2 * MANY - 1, 0)
        assert shop.sql(f"select count(*), sum(amount) from main_dw_curated.{name}") == [(2 * MANY, 2 * MANY - 1)]
    assert shop.rows("raw.child") == ([(2,)] if shop.engine == "postgres" else [])
    assert shop.gate("rollback", "rewritten", *WHY).code == 0
    assert shop.sql("select count(*), sum(amount) from main_dw_curated.rewritten") == [(2 * MANY, 0)]


def test_a_rollback_finds_rows_that_have_no_key(nights):
    shop, _, _ = nights
    assert shop.gate("rollback", "nameless", *WHY).code == 0
    assert shop.published("nameless") == [(0, 10), (None, 0)]


def test_what_a_step_added_is_forgotten_with_its_rows(nights):
    shop, _, _ = nights
    shop.sql("delete from main_dw_curated.people where name like 'erase%'; delete from main_dw_curated.cards where name like 'card%'")
    assert shop.gate("quarantine", "purge", "people", "--where", "name like 'erase%'").code == 0
    shop.table("cards", [{"name": "masked"}], BY_NAME, rule("prohibited_fields"), publish=MERGE)
    shop.model("rewritten", KEY, sql=rewritten(2), publish=True)
    size = "select pg_relation_size('main_dw_curated.rewritten')" if shop.engine == "postgres" else "select 0"
    before = shop.sql(size)
    assert shop.night(TUE, "--select", "cards", "rewritten").code == 0
    assert shop.holders_of(PERSON) == shop.holders_of(CARD) == []
    # With autovacuum off, the rows that earlier nights removed have made room.
    assert shop.sql(size) == before
