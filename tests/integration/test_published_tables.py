"""Who owns a published table, what is fitted to it, and how models read it."""

from workshop import ANY_SHARE, APPEND, DAILY, KEY, MERGE, MON, REPLACE, TUE, WED, in_window, must, numbered, one, raw, rule, select_from


def total_of(helper, model):
    return f"select coalesce(sum(amount), 0) as total from {{{{ dbt_gate.{helper}(ref('{model}')) }}}} as history"


def test_helpers_read_history_and_products_publish_in_the_order_that_they_need(shop):
    shop.table("days", numbered(2, day=TUE), publish=DAILY, sql=in_window("days"))
    shop.table("keys", numbered(2), KEY, publish=MERGE)
    shop.table("log", numbered(2), KEY, publish=APPEND, sql=select_from(raw("log"), "where id > {{ dbt_gate.watermark('id', '0') }}"))
    shop.model("running", sql=total_of("as_published", "days"), publish=REPLACE, product="days")
    shop.model("after", sql=total_of("as_published", "keys"), publish=REPLACE)
    shop.model("after_log", sql=total_of("as_published", "log"), publish=REPLACE)
    shop.model("until_now", sql=total_of("published", "keys"), publish=REPLACE)
    totals = ("running", "after", "after_log", "until_now")

    assert shop.night(TUE).code == 0
    assert [shop.published(name) for name in totals] == [[(20,)], [(20,)], [(20,)], [(0,)]]

    # An earlier day: a running total holds all of history, so that is no rewind.
    shop.load("days", one(3, day=MON))
    shop.load("keys", numbered(2, 3, amount=1))
    shop.load("log", numbered(5))
    shop.dbt("build", day=MON)
    assert "keys has not published that" in shop.gate("enforce", "--product", "after")["after"]["message"]
    assert shop.gate("enforce", "--dry-run").code == 0
    reply = shop.gate("enforce", *(word for name in ("days", "keys", "log", "after", "after_log") for word in ("--product", name)))
    assert (reply.code, reply["log"].counts()) == (0, (3, 3, 0, 0))
    assert [shop.published(name) for name in totals[:3]] == [[(30,)], [(12,)], [(50,)]]
    assert "which has changed since" in shop.gate("enforce", "--product", "until_now")["until_now"]["message"]


def test_later_models_get_the_same_pin(duck):
    duck.load("codes", [{"code": "a", "version": "o'brien \\ $$"}])
    reference = rule("pinned_reference", to=raw("codes"), field="code", pin_column="version", pointer=raw("codes"))
    duck.table("a", one(1, code="a"), columns={"code": [reference]}, publish=None)
    duck.model("b", sql="select {{ dbt_gate.pin(ref('a'), 'code') }} as pin", publish=REPLACE, product="a")
    assert duck.dbt("compile").code == 0
    duck.night()
    assert duck.published("b") == duck.kept("findings", "pin") == [("o'brien \\ $$",)]


def test_another_models_table_is_left_alone_until_adopted(shop):
    shop.table("old", numbered(2, day=MON), publish=DAILY, alias="days")
    shop.night()
    for file in shop.folder.glob("models/old.*"):
        file.unlink()
    shop.table("new", one(3, day=TUE), publish=DAILY, alias="days")

    assert "was published by another model. To hand it over: dbt-gate adopt new" in shop.night(TUE)["new"]["message"]
    assert shop.ids("days") == [1, 2]
    assert [shop.gate("adopt", "new").code for _ in range(2)] == [0, 2]
    assert (shop.night(TUE).code, shop.ids("days")) == (0, [1, 2, 3])
    assert shop.status("new") == [(MON, True, "adopt"), (TUE, True, "publish")]


def test_rows_that_dbt_adds_between_two_stays_in_the_gate_are_not_lost(shop):
    shop.load("days", one(1, day=MON) + one(2, day=TUE) + one(3, day=WED))
    for day, config in {MON: {"publish": DAILY}, TUE: {"materialized": "incremental", "product": None}, WED: {"publish": DAILY}}.items():
        shop.model("days", sql=in_window("days"), schema="curated", **config)
        shop.night(day)
    assert shop.ids("days") == [1, 2, 3]


def test_a_lost_ledger_does_not_make_history_look_empty(shop):
    shop.table("days", one(1, day=MON) + one(2, day=TUE), publish=DAILY, sql=in_window("days"))
    shop.model("running", sql=total_of("as_published", "days"), publish=REPLACE, product="days")
    shop.night(MON)
    shop.sql("drop schema main_dw_gate cascade")
    held = shop.night(TUE)["days"]
    assert held.decision == "hold" and "is not in the ledger" in held["message"]

    assert [shop.gate("adopt", name).code for name in ("days", "running")] == [0, 0]
    assert shop.gate("enforce").code == 2
    assert (shop.night(TUE).code, shop.published("running")) == (0, [(20,)])


def test_another_target_changes_neither_the_table_nor_its_status(pg):
    pg.write("macros/schemas.sql", "{% macro generate_schema_name(custom, node) %}{{ custom or target.schema }}{% endmacro %}")
    pg.table("a", numbered(2))
    pg.night()
    pg.profile(schema="laptop")
    pg.load("a", numbered(3))
    assert "another target's ledger" in pg.night()["a"]["message"]
    assert pg.gate("adopt", "a").code == 2
    assert (len(pg.rows("curated.a")), pg.rows("curated.gate_status", "last_decision")) == (2, [("publish",)])


def test_grants_indexes_docs_and_readers_views(pg):
    first, second, by_hand = (f"{pg.warehouse.login['dbname']}_{name}" for name in ("first", "second", "by_hand"))
    pg.sql(f"create role {first}; create role {second}; create role {by_hand}")

    def night(rows, reader):
        columns = {"id": {"description": "It's the key"}}
        config = {"grants": {"select": [reader]}, "indexes": [{"columns": ["amount"]}], "persist_docs": {"columns": True}}
        pg.table("a", rows, KEY, publish=DAILY, columns=columns, **config)
        return pg.night()["a"]

    def can_read(table):
        return [pg.sql(f"select has_table_privilege('{role}', '{table}', 'select')")[0][0] for role in (first, second, by_hand)]

    night(numbered(2, day=MON), first)
    pg.sql(f"grant select on main_dw_curated.a to {by_hand}; create view public.readers as select amount from main_dw_curated.a")
    night(numbered(3, day=MON, note="new"), second)
    assert (can_read("main_dw_curated.a"), can_read("main_dw_gate.a__batch")) == ([False, True, True], [False] * 3)
    assert pg.sql(f"set role {second}; select count(*) from main_dw_curated.gate_status") == [(1,)]
    assert len(pg.rows("public.readers")) == 3
    assert pg.sql("select col_description('main_dw_curated.a'::regclass, 1)") == [("It's the key",)]
    indexes = pg.sql("select indexdef ~ 'UNIQUE', substring(indexdef from '\\((.*)\\)') from pg_indexes where tablename = 'a' order by 2")
    assert indexes == [(False, "amount"), (False, "day"), (True, "id")]

    night(numbered(3, day=MON, note="new", amount=1.5), second)
    held = pg.gate("enforce", "--product", "a", "--allow", "schema-change", "--reason", "agreed")["a"]
    assert held.decision == "hold" and "readers" in held["message"]


def test_a_view_that_names_a_dropped_column_holds_even_when_allowed(duck):
    duck.table("a", numbered(2, note="x"))
    duck.night()
    duck.sql("create view notes as select note from main_dw_curated.a; create view everything as select * from main_dw_curated.a")
    duck.load("a", numbered(2))
    held = duck.night(MON, "--product", "a", "--allow", "schema-change", "--reason", "agreed")["a"]
    assert held.decision == "hold" and "these views read: main.notes." in held["message"]


def test_a_dropped_table_takes_its_days_out_of_the_status(shop):
    for name in ("dropped", "gains_a_table"):
        shop.table(name, one(1, day=MON) + one(2, day=TUE), publish=DAILY, sql=in_window(name))
    shop.night(MON)
    shop.sql("drop table main_dw_curated.dropped cascade")
    shop.model("second", sql=select_from("dbt_gate.batch(ref('gains_a_table'))", "as tonight"), publish=DAILY, product="gains_a_table")
    assert shop.night(TUE).code == 0
    assert (shop.ids("dropped"), shop.status("dropped")) == ([2], [(TUE, True, "publish")])
    assert shop.status("gains_a_table") == [(MON, True, "publish"), (TUE, True, "publish")]


def test_duckdb_names_a_column_that_changed_only_its_case(duck):
    duck.table("a", numbered(2, note="x"), KEY, publish=MERGE)
    duck.night()
    duck.load("a", numbered(2, Note="y"))
    refused = duck.night(MON, "--product", "a", "--allow", "schema-change", "--reason", "agreed")["a"]
    assert "cannot tell `Note` from it" in refused["message"] and duck.published("a", "note") == [("x",), ("x",)]


def test_postgres_takes_domains_and_numbers_that_are_not_finite_and_names_a_key_too_long(pg):
    pg.sql("create domain word as varchar(9) not null; create domain name_of as word")
    rows = one(1, note="kept") + one(2, note="private", amount=0) + one(3, note="closed", amount=0)
    pg.table("domains", rows, must("amount > 0"), ANY_SHARE, types={"note": "name_of"})
    pg.table("nan", one(1, amount=float("nan")), rule("reconciles", amount="amount", expected=1))
    pg.table("endless", one(1, amount=float("inf")))
    pg.model("long_key", KEY, sql="select string_agg(md5(n::text), '') as id from generate_series(1, 400) as n", publish=MERGE)
    reply = pg.night()
    assert (reply["nan"].decision, reply["nan"].outcome("reconciles")) == ("hold", ("fail", 1))
    assert "over 2,700 bytes" in reply["long_key"]["message"]

    assert pg.gate("quarantine", "purge", "domains", "--where", "id = 2").code == 0
    assert pg.gate("quarantine", "reject", "domains", "--where", "id = 3", "--reason", "a test order").code == 0
    assert pg.holders_of("private") == []
    pg.load("endless", one(2, amount=float("inf")))
    preview = pg.night(MON, "--dry-run", "--select", "domains", "endless")
    assert preview["domains"].decision == "publish"
    assert preview["endless"]["tables"]["main_dw_curated.endless"]["totals"]["amount"]["before"] == "Infinity"
