"""A night that is not published changes nothing for readers, and loses nothing."""

import re

import pytest
from twins import NEW, events, new_rows, ref
from workshop import DAILY, MON, TUE, WED, in_window, numbered, raw, select_from

pytestmark = pytest.mark.long
ALL = select_from(raw("facts"))


def flagged(shop, name, sql=ALL, materialized="table", *rules, **more):
    shop.model(name, *rules, sql=sql, materialized=materialized, publish=True, schema=None, **more)


def hold(shop, *models):
    """Have a test of each of these fail, and of no other."""
    for file in shop.folder.glob("tests/*.sql"):
        file.unlink()
    for name in models:
        shop.write(f"tests/{name}_fails.sql", f"select 1 as one -- {{{{ ref('{name}') }}}}")


def ids(shop, name):
    return [id for (id,) in shop.rows(f"main_dw.{name}", "id")]


def command_with(option, verdict):
    (command,) = (each for each in re.findall("`(dbt-gate [^`]+)`", " ".join(verdict["problems"])) if option in each)
    return command


def test_the_rows_of_a_held_night_are_kept_until_someone_decides(shop):
    flagged(shop, "kept", new_rows("facts"), "incremental", unique_key="id")
    flagged(shop, "dropped", new_rows("facts"), "incremental")
    flagged(shop, "again", new_rows("log"), "incremental")
    for night, last in enumerate((2, 4, 6)):
        shop.load("facts", events(last - 1, last))
        shop.load("log", events(*range(1, last + 1)))
        hold(shop, *(["kept", "dropped", "again"] if night == 1 else []))
        if night == 2:
            assert shop.gate("build", "--dry-run")["kept"].decision == "hold"
        reply = shop.gate("build")

    assert "would lose 2 rows" in reply["kept"]["message"] and "It has no key" in reply["dropped"]["message"]
    assert (ids(shop, "kept"), ids(shop, "again")) == ([1, 2], [1, 2, 3, 4, 5, 6])
    assert shop.paste(command_with("--allow held-rows", reply["dropped"])).code == 0
    assert shop.paste(command_with("--keep-held-rows", reply["kept"])).code == 0
    assert (ids(shop, "kept"), ids(shop, "dropped")) == ([1, 2, 3, 4, 5, 6], [1, 2, 5, 6])


def test_a_held_full_refresh_is_not_forgotten(shop):
    shop.load("facts", events(1, 2))
    flagged(shop, "facts", ALL.replace("*", "id, seq, {{ var('amount', 10) }} as amount") + NEW, "incremental")
    assert shop.gate("build").code == 0
    hold(shop, "facts")
    assert shop.gate("build", "--full-refresh", "--vars", "{amount: 7}").code == 1
    hold(shop)
    shop.load("facts", events(1, 2, 3))
    held = shop.gate("build", "--vars", "{amount: 7}")["facts"]
    assert held.decision == "hold"
    assert shop.paste(held["next_step"]).code == 0
    assert shop.rows("main_dw.facts", "amount") == [(7,)] * 3


def test_a_held_day_is_named_until_it_is_published(duck):
    duck.load("facts", [{"id": day.day, "day": day} for day in (MON, TUE, WED)])
    duck.model("facts", sql=in_window("facts"), publish=DAILY)
    for day in (MON, TUE, WED):
        hold(duck, *(["facts"] if day == TUE else []))
        message = duck.night(day)["facts"]["message"]
    assert "Readers still lack 2026-03-03" in message
    assert duck.paste(message.split("`")[1]).code == 0
    assert (duck.ids("facts"), "lack" in duck.night(WED)["facts"]["message"]) == ([2, 3, 4], False)


def test_a_dry_run_is_nobodys(shop):
    shop.load("facts", events(1, 2))
    shop.load("landing", events(1))
    shop.model("was_view", sql=ALL, materialized="view", product=None)
    flagged(shop, "hourly", new_rows("facts"), "incremental", product="shop")
    flagged(shop, "nightly", product="shop")
    config = {"unique_key": "id", "strategy": "check", "check_cols": "all", "hard_deletes": "invalidate"}
    shop.write("models/snap.yml", {"snapshots": [{"name": "snap", "relation": "ref('nightly')", "config": config}]})
    assert shop.gate("build").code == 0

    flagged(shop, "was_view")
    flagged(shop, "nightly", ALL.replace("*", "id * 100 as id, seq, amount"), product="shop", post_hook="delete from raw.landing")
    assert shop.gate("build", "--dry-run").code == 0
    assert (ids(shop, "was_view"), len(shop.rows("raw.landing"))) == ([1, 2], 1)
    flagged(shop, "nightly", product="shop")
    assert (shop.gate("build", "--select", "hourly").code, ids(shop, "nightly")) == (0, [1, 2])

    shop.gate("build", "--empty")
    assert shop.rows("main_dw.snap", "id, dbt_valid_to") == [(1, None), (2, None)]


def test_nothing_but_a_publish_changes_what_readers_have(shop):
    deleting = "{% if is_incremental() %}{% do run_query('delete from ' ~ this ~ ' where id = 1') %}{% endif %}"
    shop.write("macros/trim.sql", "{% macro trim_rows() %}" + deleting + "{% endmacro %}")
    shop.load("facts", events(1, 2))
    flagged(shop, "before", new_rows("facts"), "incremental", pre_hook="{{ trim_rows() }}")
    flagged(shop, "within", "{{ trim_rows() }}" + new_rows("facts"), "incremental")
    flagged(shop, "after", new_rows("facts"), "incremental", post_hook="{{ trim_rows() }}")
    assert shop.gate("build").code == 0
    shop.load("facts", events(3))
    reply = shop.gate("build")
    for name in ("before", "within", "after"):
        assert (reply[name].decision, ids(shop, name)) == ("hold", [1, 2]), reply[name]
        assert "That is undone" in reply[name]["message"]


def test_post_hooks_run_at_the_publish_and_only_then(shop):
    shop.load("facts", events(1))
    shop.sql("create table raw.marks (last integer, incremental boolean)")
    keyed = ["alter table {{ this }} add primary key (id)", "create index on {{ this }} (seq)"] if shop.engine == "postgres" else []
    flagged(shop, "keyed", post_hook=keyed, product="facts")
    flagged(
        shop,
        "facts",
        new_rows("facts"),
        "incremental",
        post_hook="insert into raw.marks select max(seq), {{ is_incremental() }} from {{ this }}",
    )
    for last in (1, 2, 3):
        shop.load("facts", events(*range(1, last + 1)))
        hold(shop, *(["facts"] if last == 2 else []))
        assert shop.gate("build").code == (last == 2)
    assert shop.gate("rollback", "facts", "--reason", "wrong").code == 0
    assert [last for last, _ in shop.rows("raw.marks")] == [1, 3]
    if keyed:
        assert shop.sql("select count(*) from pg_indexes where tablename = 'keyed'") == [(2,)]

    flagged(shop, "keyed", post_hook={"sql": "select 1 from nowhere", "transaction": False}, product="facts")
    assert (shop.gate("build").code, ids(shop, "facts")) == (3, [1, 2, 3])


def test_a_hold_keeps_every_view_and_says_what_it_does_not_guard(shop):
    shop.load("facts", events(1))
    shop.model("staged", sql=ALL, materialized="view", product=None)
    shop.model("history", sql=new_rows("facts"), materialized="incremental", product=None)
    flagged(shop, "facts", ref("staged", "where id in (select id from {{ ref('history') }})"))
    shop.model("report", sql=ref("facts", "where id in (select id from {{ ref('staged') }})"), materialized="view", product=None)
    assert shop.gate("build").code == 0
    shop.sql("insert into raw.facts values (2, 2, 10)")
    hold(shop, "facts")
    message = shop.gate("build")["facts"]["message"]
    assert ids(shop, "report") == [1]
    assert "show tonight's rows: report" in message and "kept tonight's rows: history" in message


def test_no_product_publishes_on_the_strength_of_a_held_batch(shop):
    shop.load("facts", numbered(10))
    shop.load("own", numbered(1))
    flagged(shop, "facts")
    flagged(shop, "commented", "{# dbt_gate.published(ref('facts')) #}" + ref("facts", "where id > 8"))
    related = {"id": [{"relationships": {"arguments": {"to": "ref('facts')", "field": "id"}}}]}
    flagged(shop, "tested", select_from(raw("own")), columns=related)
    assert shop.gate("build").code == 0

    shop.load("facts", numbered(1, 77))
    shop.load("own", numbered(1, 77))
    reply = shop.gate("build")
    assert [reply[name].decision for name in ("facts", "commented", "tested")] == ["hold"] * 3
    assert (ids(shop, "commented"), ids(shop, "tested")) == ([9, 10], [1])


def test_a_child_is_not_a_night_behind_a_view_that_was_a_follower(shop):
    shop.load("facts", events(1))
    flagged(shop, "facts")
    shop.model("between", sql=ref("facts"), materialized="view", product=None)
    assert shop.gate("build").code == 0

    flagged(shop, "child", ref("between"), product="facts")
    shop.load("facts", events(1, 2))
    assert (shop.gate("build", "--select", "facts", "child").code, ids(shop, "child")) == (1, [])
    assert (shop.gate("build").code, ids(shop, "child")) == (0, [1, 2])


def test_an_incremental_follower_in_a_task_of_its_own_waits_for_the_publish(duck):
    duck.load("facts", events(1))
    flagged(duck, "facts")
    duck.model("log", sql="select count(*) as id from {{ ref('facts') }}", materialized="incremental", product=None)
    assert duck.gate("build").code == 0
    duck.load("facts", events(1, 2))
    duck.dbt("run", "--select", "facts", "--target-path", "target/facts")
    duck.dbt("run", "--select", "log")
    duck.gate("enforce", "--results", "target/facts/run_results.json")
    assert ids(duck, "log") == [1, 2]


def test_the_gate_schema_gives_back_what_it_inherited(pg):
    heir, guest = (f"{name}_{pg.warehouse.login['dbname']}" for name in ("heir", "guest"))
    pg.sql(f"create role {heir}; create role {guest}; alter default privileges grant usage on schemas to {heir}")
    pg.load("facts", events(1))
    flagged(pg, "facts")
    assert pg.dbt("run").code == 0
    may_use = f"select has_schema_privilege('{heir}', 'main_dw_gate', 'usage'), has_schema_privilege('{guest}', 'main_dw_gate', 'usage')"
    assert pg.sql(may_use) == [(False, False)]
    pg.sql(f"grant usage on schema main_dw_gate to {guest}, {heir}")
    assert (pg.gate("build").code, pg.sql(may_use)) == (0, [(True, True)])


def test_a_role_that_may_not_close_the_gate_schema_says_so(pg):
    heir, worker = (f"{name}_{pg.warehouse.login['dbname']}" for name in ("heir", "worker"))
    pg.load("facts", events(1))
    pg.sql(f"""
        create role {heir}; create role {worker} login; grant create on database {pg.warehouse.login["dbname"]} to {worker};
        alter default privileges grant usage on schemas to {heir};
        create schema main_dw_gate; grant all on schema main_dw_gate, raw to {worker}; grant select on raw.facts to {worker}""")
    pg.profile(user=worker)
    flagged(pg, "facts")
    verdict = pg.gate("build")["facts"]
    assert (verdict.decision, verdict.outcome("gate_schema")) == ("publish", ("warn", 1))
