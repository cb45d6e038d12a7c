"""The model's own name is its published table: taking a table over, what `ref` gives, and leaving again."""

import shutil

from workshop import ANY_SHARE, KEY, MON, ROOT, TUE, in_window, must, numbered, one, raw, select_from

WHY = ("--reason", "agreed")
PLAIN = {"product": None, "materialized": "table"}


def gated(shop, name, *tests, publish=True, **config):
    shop.model(name, *tests, publish=publish, schema=None, **config)


def incremental(shop, name, *tests, **config):
    gated(shop, name, *tests, materialized="incremental", **config)


def new_rows(name):
    return select_from(raw(name), "{% if is_incremental() %} where id > (select max(id) from {{ this }}) {% endif %}")


def total_of(call):
    return f"select cast(sum(amount) as integer) as total from {{{{ {call} }}}} as rows"


def ids(shop, name):
    return [id for (id,) in shop.rows(f"main_dw.{name}", "id")]


def test_a_live_project_joins_the_gate_and_leaves_it(shop):
    shop.write("macros/hidden.sql", "{% macro hidden() %}" + new_rows("facts") + "{% endmacro %}")
    models = {
        "whole": {"sql": select_from(raw("facts"))},
        "was_a_view": {"sql": select_from(raw("facts"))},
        "loses_a_row": {"sql": select_from(raw("fewer"))},
        "merged": {"sql": new_rows("latest"), "unique_key": "id"},
        "by_shop": {"sql": new_rows("latest"), "unique_key": "shop", "incremental_strategy": "delete+insert"},
        "appended": {"sql": "{{ hidden() }}"},
    }
    kinds = {"whole": "table", "loses_a_row": "table", "was_a_view": "view"}
    shop.load("facts", numbered(2))
    shop.load("fewer", numbered(10))
    shop.load("latest", one(1, shop="uk") + one(2, shop="uk") + one(3, shop="de"))
    for name, config in models.items():
        shop.model(name, product=None, materialized=kinds.get(name, "incremental"), **config)
    assert shop.dbt("run").code == 0
    shop.sql("create view raw.on_table as select id from main_dw.whole; create view raw.on_view as select id from main_dw.was_a_view")

    shop.sql("insert into raw.facts values (3, 10); delete from raw.fewer where id = 1")
    shop.load("latest", one(4, shop="uk") + one(5, shop="uk"))
    for name, config in models.items():
        gated(shop, name, materialized="gated" if name in kinds else "incremental", **config)
    gated(shop, "sum_of_all", sql=total_of("ref('appended')"), product="appended")
    gated(shop, "sum_of_tonight", sql=total_of("dbt_gate.batch(ref('appended'))"), product="appended", publish={"mode": "replace"})
    built = shop.dbt("build")
    assert "the table waits for dbt-gate enforce" in built.out
    assert (ids(shop, "whole"), ids(shop, "merged"), ids(shop, "appended")) == ([1, 2], [1, 2, 3], [1, 2])

    reply = shop.gate("enforce")
    held = reply["loses_a_row"]
    assert "those rows may be history" in held["message"] and "Readers still have what they had" in held["message"]
    assert {name: ids(shop, name) for name in models} == {
        "whole": [1, 2, 3],
        "was_a_view": [1, 2, 3],
        "loses_a_row": list(range(1, 11)),
        "merged": [1, 2, 3, 4, 5],
        "by_shop": [3, 4, 5],
        "appended": [1, 2, 3],
    }
    assert (shop.rows("main_dw.sum_of_all"), shop.rows("main_dw.sum_of_tonight")) == ([(30,)], [(10,)])
    shop.sql("insert into raw.facts values (4, 10)")
    assert (len(shop.rows("raw.on_table")), len(shop.rows("raw.on_view"))) == (3, 3)
    assert len(shop.kept("appended")) == 3

    assert (shop.gate("rollback", "by_shop", *WHY).code, ids(shop, "by_shop")) == (0, [1, 2, 3])
    assert shop.kept("by_shop", "id") == [(1,), (2,), (3,)]

    # A quiet night is no hold, and a parent that was not rebuilt is not added again.
    quiet = shop.night(MON, "--select", "merged", "sum_of_all")
    assert (quiet.code, quiet["merged"].counts(), ids(shop, "appended")) == (0, (0, 0, 0, 0), [1, 2, 3])

    shop.load("latest", one(6, shop="fr"))
    shop.model("merged", product=None, materialized="incremental", **models["merged"])
    shop.model("appended", publish=False, **models["appended"])
    left = shop.dbt("run", "--select", "merged", "appended")
    assert (ids(shop, "merged"), ids(shop, "appended")) == ([1, 2, 3, 4, 5, 6], [1, 2, 3])
    assert "To leave the gate, write `materialized: incremental`" in left.out


def test_a_full_refresh_and_an_old_candidate(shop):
    shop.load("facts", numbered(4))
    shop.load("days", one(1, day=MON) + one(2, day=TUE))
    incremental(shop, "refreshed", sql=new_rows("facts"), unique_key="id")
    incremental(shop, "protected", sql=new_rows("facts"), unique_key="id", full_refresh=False)
    gated(shop, "daily", sql=in_window("days"), publish={"mode": "window", "column": "day"})
    gated(shop, "window_above", sql=in_window("days"), publish=None, product="below")
    gated(shop, "below", KEY, sql=select_from("ref('window_above')"), publish={"mode": "merge"})
    gated(shop, "was_work", sql=new_rows("facts"), publish=None)
    assert shop.night().code == 0

    shop.load("facts", numbered(2, 3, 4, amount=7))
    incremental(shop, "was_work", sql=new_rows("facts"), full_refresh=False)
    assert shop.dbt("run", "--select", "was_work").code == 0
    reply = shop.night(TUE, "--full-refresh")
    assert shop.rows("main_dw.refreshed") == shop.rows("main_dw.was_work") == [(2, 7), (3, 7), (4, 7)]
    assert ids(shop, "protected") == [1, 2, 3, 4]
    for name in ("daily", "below"):
        assert "dbt-gate backfill" in reply[name]["message"] and ids(shop, name) == [1]


def test_config_that_cannot_be_published_says_what_to_write(duck):
    duck.load("facts", numbered(2, day=MON))
    facts = select_from(raw("facts"))
    cases = {
        "window_alone": ({"sql": in_window("facts")}, "mode: window, column"),
        "replaced": ({"sql": new_rows("facts"), "materialized": "incremental", "publish": {"mode": "replace"}}, "throw that history away"),
        "far_window": ({"sql": select_from("ref('staged')")}, "is built from one window"),
        "far_batch": ({"sql": total_of("dbt_gate.batch(ref('fine'))"), "publish": {"mode": "replace"}}, "needs a window across products"),
        "leaks": ({"sql": facts}, "It is read by report, the exposure board. Publish it"),
    }
    for name, (config, _) in cases.items():
        gated(duck, name, **config)
    gated(duck, "fine", sql=facts, post_hook=["analyze {{ this }}", "select 'delete from {{ this }}'"])
    duck.model("staged", sql=in_window("facts"), **PLAIN)
    duck.model("between", sql=select_from("ref('leaks')"), **PLAIN)
    gated(duck, "after", sql=select_from("ref('between')"), product="leaks")
    duck.model("report", sql=select_from("ref('between')"), **PLAIN)
    board = {"name": "board", "type": "dashboard", "owner": {"name": "bi"}, "depends_on": ["ref('between')"]}
    duck.write("models/exposures.yml", {"exposures": [board]})

    reply = duck.night()
    assert reply["fine"].decision == "publish"
    for name, (_, advice) in cases.items():
        assert (reply[name].decision, ids(duck, name)) == ("hold", []), name
        assert advice in reply[name]["message"]


def test_nothing_counts_without_the_macro_file(duck):
    duck.load("facts", numbered(2))
    gated(duck, "facts", columns={"id": ["not_null"]})
    assert duck.night().code == 0
    duck.load("facts", numbered(2) + one(None))
    duck.dbt("run")

    starter = (ROOT / "starter/dbt_gate.sql").read_text()
    (duck.folder / "macros/dbt_gate.sql").unlink()
    refused = duck.dbt("run")
    assert refused.code == 1 and "dbt-gate init" in refused.out
    assert duck.dbt("test").code == 0
    assert "dbt-gate init" in duck.gate("enforce").json["error"]

    duck.write("macros/dbt_gate.sql", starter)
    assert "judged the published facts, and not its next version" in duck.gate("enforce")["facts"]["message"]
    assert ids(duck, "facts") == [1, 2]


def test_columns_change_under_the_views_that_dbt_built(shop):
    def project(**columns):
        shop.load("facts", numbered(2, **columns))
        gated(shop, "facts", KEY, publish={"mode": "merge"})
        shop.model("between", sql=select_from("ref('facts')"), product=None, materialized="view")
        gated(shop, "after", sql=select_from("ref('between')"), product="facts")
        gated(shop, "child", sql=select_from("ref('facts')"), product="facts")
        gated(shop, "qualified", sql="select facts.id from {{ ref('facts') }}", product="facts")
        gated(shop, "runs", sql=select_from("ref('qualified')"), product="facts")
        shop.model("live", sql=select_from("ref('facts')"), product=None, materialized="view")
        given = [{"input": "ref('facts')", "rows": [{"id": 1} | columns]}]
        shop.write(
            "models/unit.yml", {"unit_tests": [{"name": "copies", "model": "child", "given": given, "expect": {"rows": [{"id": 1}]}}]}
        )

    project()
    assert shop.night().code == 0
    project(amount=1.5, note="new")
    assert shop.night(MON, "--product", "facts", "--allow", "schema-change", *WHY).code == 0
    assert shop.rows("main_dw.live", "amount, note") == shop.rows("main_dw.between", "amount, note") == [(1.5, "new")] * 2

    assert shop.gate("rollback", "facts", *WHY).code == 0
    assert shop.rows("main_dw.live", "id, amount") == shop.rows("main_dw.between", "id, amount") == [(1, 10), (2, 10)]


def test_nothing_counts_once_the_next_version_has_lost_its_batch(duck):
    duck.load("facts", numbered(2))
    gated(duck, "facts", columns={"id": ["not_null"]})
    duck.night()
    duck.load("facts", numbered(2) + one(None))
    assert duck.night().code == 1
    duck.gate("rollback", "facts", *WHY)
    assert duck.dbt("test").code == 0
    assert "was built before its table was rolled back" in duck.gate("enforce")["facts"]["message"]

    gated(duck, "child", sql=select_from("ref('facts')"), product="facts")
    duck.dbt("run", "--select", "facts")
    duck.sql("drop view main_dw_gate.facts")
    assert "the next version of facts is gone" in duck.dbt("run", "--select", "child").out


def test_history_moves_with_adopt(shop):
    shop.load("facts", numbered(2))
    incremental(shop, "facts", sql=new_rows("facts"), unique_key="id")
    shop.night()
    shop.load("facts", one(3))
    shop.night()
    shop.model("facts", sql=new_rows("facts"), unique_key="id", publish=True, materialized="incremental", alias="sales")
    assert "dbt-gate adopt facts --target dev" in shop.night()["facts"]["message"]

    assert shop.gate("adopt", "facts").code == 0
    assert shop.ids("sales") == ids(shop, "facts") == [1, 2, 3]
    assert (shop.status("facts")[0][1], shop.rows("main_dw.gate_status")) == (True, [])
    assert (shop.gate("rollback", "facts", *WHY).code, ids(shop, "facts")) == (0, [1, 2])
    assert (shop.night().code, shop.ids("sales")) == (0, [1, 2, 3])


def test_development_and_ci(duck):
    duck.load("facts", numbered(2) + one(3, amount=0))
    incremental(duck, "facts", must("amount > 0"), ANY_SHARE, sql=new_rows("facts"))
    duck.model("report", sql=total_of("ref('facts')"), **PLAIN)
    assert duck.night().code == 0
    shutil.copytree(duck.folder / "target", duck.folder / "prod")
    assert "Take dev out of the var" in duck.dbt("run", gate_direct_targets=["dev"]).out

    duck.sql("insert into raw.facts values (4, 10)")
    duck.profile(schema="ci")
    assert duck.dbt("build", "--defer", "--state", "prod").code == 0
    assert (duck.rows("ci.facts"), duck.rows("ci.report")) == ([], [(20,)])

    for last in (5, 6):
        duck.sql(f"insert into raw.facts values ({last}, 10)")
        assert duck.dbt("build", gate_direct_targets=["dev"]).code == 0
    assert (duck.rows("ci.facts", "id"), duck.rows("ci.report")) == ([(1,), (2,), (4,), (5,), (6,)], [(50,)])
    assert "ci_gate.runs" not in duck.tables()


def test_macros_that_look_at_a_relation_see_the_next_version(pg, dbt_utils):
    pg.install("dbt_utils", dbt_utils)
    pg.load("facts", one(1, kind="a") + one(2, kind="b"))
    gated(pg, "facts", KEY)
    values = "{{ dbt_utils.get_column_values(ref('facts'), 'kind', default=['none'], order_by='kind') | join }}"
    sql = f"select {{{{ dbt_utils.star(ref('facts'), except=['amount']) }}}}, cast('{values}' as text) as kinds from {{{{ ref('facts') }}}}"
    gated(pg, "pivot", sql=sql, product="facts")
    pg.dbt("run", "--select", "facts")
    assert pg.night(MON, "--select", "pivot").code == 2
    assert pg.night().code == 0
    assert pg.rows("main_dw.pivot") == [(1, "a", "ab"), (2, "b", "ab")]
