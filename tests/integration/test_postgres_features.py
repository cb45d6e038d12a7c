"""What other people and programs have put on a PostgreSQL table, or around it, survives a publish."""

from contextlib import closing
from decimal import Decimal

import pytest
from postgres_server import NO_POOLER, find_pgbouncer, pooler
from workshop import ANY_SHARE, DAILY, KEY, MERGE, MON, REPLACE, must, numbered, one, rule

CONTRACT = {"contract": {"enforced": True}, "publish": MERGE, "product": "contracted"}
POSITIVE = {"type": "check", "expression": "amount > 0"}


def typed(data_type, *constraints):
    return {"data_type": data_type, "constraints": [each if isinstance(each, dict) else {"type": each} for each in constraints]}


def contracted(shop, parents, children, *amount_constraints):
    parent = {"id": typed("integer", "primary_key"), "amount": typed("numeric(9,2)", *amount_constraints)}
    shop.table("parents", parents, KEY, must("amount <> 0"), ANY_SHARE, columns=parent, types={"amount": "numeric(12,4)"}, **CONTRACT)
    child = {"id": typed("integer", {"type": "foreign_key", "to": "ref('parents')", "to_columns": ["id"]}), "amount": typed("integer")}
    shop.table("children", children, KEY, columns=child, **CONTRACT)


def constraints(shop, table):
    listed = f"select pg_get_constraintdef(oid) from pg_constraint where conrelid = 'main_dw_curated.{table}'::regclass order by 1"
    return [text for (text,) in shop.sql(listed) if "(true)" not in text and "NOT NULL" not in text]


@pytest.fixture(scope="module")
def nights(new_workshop):
    """Two nights as a role that owns its tables and no more, in a database that replicates them all."""
    shop = new_workshop("postgres")
    name = shop.warehouse.login["dbname"]
    shop.sql(f"""
        create publication everything for all tables;
        create collation any_case (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
        create role {name} login; grant create on database {name} to {name};
        create schema raw; grant usage on schema raw to {name}; alter default privileges grant select on tables to {name};
        set role {name}; create schema main_dw_curated;
        create table main_dw_curated.parted (id int, amount int, day date) partition by range (day);
        create table main_dw_curated.march partition of main_dw_curated.parted for values from ('2026-03-01') to ('2026-04-01');
        insert into main_dw_curated.parted values (9, 10, '2026-03-01');
        create index by_amount on main_dw_curated.parted (amount)""")
    shop.profile(user=name)

    def load(amount):
        shop.table("changed", numbered(3, amount=amount) + one(4, amount=0), KEY, must("amount > 0"), ANY_SHARE, publish=MERGE)
        shop.table("parted", numbered(2, amount=amount, day=MON), KEY, publish=DAILY, indexes=[{"columns": ["amount"]}])
        for table in ("hidden", "shown"):
            shop.table(table, numbered(2, amount=amount, email="Ann"), types={"email": "text collate public.any_case"})

    load(10)
    shop.table("removed", numbered(3))
    shop.table(
        "swapped", one(1, place=1) + one(2, place=2), KEY, rule("grain", key=["place"]), indexes=[{"columns": ["place"], "unique": True}]
    )
    contracted(shop, numbered(2) + one(3, amount=Decimal("0.004")), numbered(2), "not_null", POSITIVE)
    first = shop.night()
    assert first.code == 0, [each["message"] for each in first.json["products"]]
    fitted = constraints(shop, "parents") + constraints(shop, "children")

    shop.sql(f"""
        create unique index on main_dw_curated.removed (id);
        create table notes (id int references main_dw_curated.changed (id) on delete cascade); insert into notes values (1), (2);
        create table links (id int references main_dw_curated.removed (id) on delete set null); insert into links values (1), (3);
        alter table main_dw_curated.hidden enable row level security, force row level security;
        alter table main_dw_curated.shown enable row level security, force row level security;
        create policy ours on main_dw_curated.shown to {name} using (true)""")
    load(11)
    shop.load("removed", numbered(2, amount=11))
    shop.load("swapped", one(1, place=2) + one(2, place=1))
    contracted(shop, one(5, amount=-1), one(5))
    return shop, first, fitted, shop.night()


def test_a_changed_row_keeps_the_rows_that_refer_to_it_through_a_rollback_too(nights):
    shop, *_, second = nights
    assert (second["changed"].decision, shop.published("changed", "max(amount)")) == ("publish", [(11,)])
    assert shop.gate("rollback", "changed", "--reason", "a mistake").code == 0
    assert (shop.published("changed", "max(amount)"), shop.rows("public.notes")) == ([(10,)], [(1,), (2,)])


def test_a_removal_that_would_orphan_rows_holds(nights):
    shop, *_, second = nights
    assert "removes rows that 1 rows of public.links refer to" in second["removed"]["message"]
    assert shop.rows("public.links") == [(1,), (3,)]


def test_rows_may_swap_a_second_unique_value(nights):
    assert nights[0].published("swapped", "id, place") == [(1, 2), (2, 1)]


def test_a_table_whose_rows_are_hidden_is_not_written(nights):
    shop, *_, second = nights
    assert "row-level security" in second["hidden"]["message"]
    assert [shop.published(name, "amount") for name in ("hidden", "shown")] == [[(10,), (10,)], [(11,), (11,)]]


def test_a_partitioned_table_is_taken_over_with_its_index(nights):
    shop = nights[0]
    assert shop.rows("main_dw_curated.march", "id, amount") == [(1, 11), (2, 11), (9, 10)]
    assert shop.sql("select indexname from pg_indexes where tablename = 'parted' and indexdef ~ 'amount'") == [("by_amount",)]


def test_a_collation_reaches_readers(nights):
    for table in ("main_dw_curated.shown", "main_dw_gate.shown"):
        assert nights[0].rows(table, "id", "email = 'ANN'") == [(1,), (2,)]


def test_the_published_tables_follow_their_contracts(nights):
    shop, first, fitted, second = nights
    assert first["contracted"].counts("parents") == (3, 2, 1, 0), "0.004 is judged as the 0.00 that it becomes"
    foreign_key = "FOREIGN KEY (id) REFERENCES main_dw_curated.parents(id) DEFERRABLE INITIALLY DEFERRED"
    assert fitted == ["CHECK ((amount > (0)::numeric))", "PRIMARY KEY (id)", foreign_key]
    assert (second["contracted"].decision, shop.ids("children")) == ("publish", [1, 2, 5])
    assert constraints(shop, "parents") == ["PRIMARY KEY (id)"]


def test_a_retype_waits_for_a_repeatable_read_reader_and_keeps_the_column_as_it_was(pg):
    pg.table("a", numbered(2, note="x"), publish=REPLACE)
    pg.night()
    pg.sql("grant select (amount) on main_dw_curated.a to public; create index by_hand on main_dw_curated.a (amount)")
    pg.load("a", numbered(2, note="x"), amount="bigint")
    allow = ("--product", "a", "--allow", "schema-change", "--reason", "agreed", "--lock-timeout", "0.3s")
    with closing(pg.warehouse.connect()) as reader, reader.cursor() as cursor:
        cursor.execute("begin isolation level repeatable read; select 1")
        assert "would then find it empty" in pg.night(MON, *allow)["a"]["message"]
        cursor.execute("select sum(amount) from main_dw_curated.a")
        assert cursor.fetchall() == [(20,)]
    assert pg.gate("enforce", *allow).code == 0
    amount = "select attnum, atttypid::regtype::text, attacl is not null from pg_attribute where attrelid = 'main_dw_curated.a'::regclass"
    assert pg.sql(f"{amount} and attname = 'amount'") == [(2, "bigint", True)]
    assert pg.sql("select count(*) from pg_indexes where indexname = 'by_hand'") == [(1,)]


@pytest.mark.skipif(not find_pgbouncer(), reason=NO_POOLER)
def test_no_setting_reaches_a_poolers_next_client(pg):
    pg.table("a", numbered(2, share=0.5) + one(3, amount=0, share=0.5), KEY, must("amount > 0"), ANY_SHARE, rule("prohibited_fields"))
    with pooler(pg.warehouse.login["port"]) as port:
        pg.profile(port=port, threads=1)
        pg.warehouse.login["port"] = port
        assert pg.night().code == 0
        changed = pg.sql("select name from pg_settings where source = 'session' and setting <> reset_val")
        assert (pg.ids("a"), {name for (name,) in changed} - {"application_name", "TimeZone"}) == ([1, 2], set())
