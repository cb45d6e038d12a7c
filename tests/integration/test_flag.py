"""One flag gates a model, and readers get what plain dbt would have built."""

from datetime import datetime, timedelta, timezone

import pytest
from flagged import CASES, MERGED, ONLY_ON, PAST_MARK, play_night, write_cases
from twins import PLAIN, Twins, events, new_rows, ref
from workshop import ANY_SHARE, KEY, ROOT, must, raw, select_from

pytestmark = pytest.mark.long
WHY = ("--reason", "agreed")


def flagged(shop, name, sql, materialized="table", *rules, **more):
    shop.model(name, *rules, sql=sql, materialized=materialized, publish=True, schema=None, **more)


def test_readers_get_what_plain_dbt_builds(shop):
    twins = Twins(shop)
    write_cases(twins, CASES | ONLY_ON[shop.engine])
    play_night(twins, 0)
    first = twins.relations()
    if shop.engine == "postgres":
        shop.sql("create view raw.theirs as select net, id from main_dw.mid_list")

    changes = play_night(twins, 1)["tables"]
    assert [changes["main_dw.by_key"][count] for count in ("added", "changed", "removed")] == [1, 1, 0]
    if shop.engine == "postgres":
        assert shop.rows("raw.theirs") == [(100, 1), (100, 1), (100, 2), (100, 7)]

    assert shop.gate("rollback", "shop", *WHY, "--vars", "{night: 0}").code == 0
    assert twins.relations() == first


def test_what_dbt_fails_is_held_and_a_dropped_column_goes_once_allowed(pg):
    twins = Twins(pg)
    twins.load("facts", events(1, email="a@example.org"))
    twins.model("twice", PAST_MARK, "incremental", **MERGED)
    twins.model("synced", PAST_MARK, "incremental", on_schema_change="sync_all_columns")
    assert (pg.gate("build").code, twins.run_plain()) == (0, set())

    twins.load("facts", events(1, 1, seq=2))
    twins.model("twice", PAST_MARK.replace("*", "*, 'b' as email"), "incremental", **MERGED)
    reply = pg.gate("build")
    assert (reply["twice"].decision, twins.run_plain()) == ("hold", {"twice"})
    assert "drop the column email" in reply["synced"]["message"]
    assert pg.gate("enforce", "--product", "synced", "--allow", "schema-change", *WHY)["synced"].decision == "publish"
    assert twins.relations() == twins.relations(PLAIN)


def test_microbatch_looks_back_and_keeps_a_held_period(shop):
    today = datetime.now(timezone.utc).replace(hour=0, minute=0, second=0, microsecond=0, tzinfo=None)
    ago = [today - timedelta(days=days) for days in range(4)]
    twins = Twins(shop)
    twins.load("facts", [{"id": days, "happened": ago[days]} for days in (1, 2, 3)])
    twins.follower("events", select_from(raw("facts")), "view", event_time="happened")
    config = {
        "incremental_strategy": "microbatch",
        "event_time": "happened",
        "batch_size": "day",
        "begin": str(ago[3].date()),
        "lookback": 2,
    }
    twins.model("daily", ref("events"), "incremental", **config, **({"unique_key": "id"} if shop.engine == "postgres" else {}))
    assert (shop.gate("build").code, twins.run_plain()) == (0, set())

    shop.sql(f"insert into raw.facts values (11, '{ago[1]}'), (13, '{ago[3]}')")
    assert (shop.gate("build").code, twins.run_plain()) == (0, set())
    assert twins.relations() == twins.relations(PLAIN)
    assert shop.rows("main_dw.daily", "id") == [(1,), (2,), (3,), (11,)]

    shop.write("tests/fails.sql", ref("daily"))
    assert shop.gate("build", "--event-time-start", ago[3].date(), "--event-time-end", ago[2].date()).code == 1
    (shop.folder / "tests/fails.sql").unlink()
    held = shop.gate("build")["daily"]
    assert "never published" in held["message"]
    assert shop.paste(held["next_step"]).code == 0
    assert shop.rows("main_dw.daily", "id") == [(1,), (2,), (3,), (11,), (13,)]


def test_rules_come_before_the_strategy_and_repairs_after_it(shop):
    shop.write("macros/adding.sql", "{% macro get_incremental_own_sql(given) %}{{ get_incremental_append_sql(given) }}{% endmacro %}")
    shop.load("facts", events(1) + events(2, amount=-1) + events(3))
    rules = (KEY, must("amount > 0"), ANY_SHARE)
    flagged(shop, "merged", PAST_MARK, "incremental", *rules, merge_update_columns=["seq"], **MERGED)
    flagged(shop, "custom", PAST_MARK, "incremental", *rules, incremental_strategy="own")
    assert shop.gate("build").code == 0

    repair = ("--where", "id = 2", "--set", "amount=2", *WHY)
    assert (shop.gate("quarantine", "repair", "merged", *repair).code, shop.gate("quarantine", "repair", "custom", *repair).code) == (0, 2)
    shop.load("facts", events(1, seq=4, amount=99))
    assert shop.gate("build")["merged"].decision == "publish"
    assert shop.rows("main_dw.merged") == [(1, 4, 10), (2, 2, 2), (3, 3, 10)]


def test_a_name_as_a_value_a_snapshot_and_a_pointer(shop):
    flagged(shop, "facts", select_from(raw("facts")), "table", "looks_up", columns={"amount": ["not_null"]})
    flagged(shop, "named", "select cast('{{ ref('facts') }}' as text) as origin from {{ ref('facts') }}", product="facts")
    shop.write(
        "macros/looks_up.sql",
        "{% test looks_up(model) %}select 1 as one where '{{ dbt_gate.at_own_name(model).schema }}.facts' <> 'main_dw.facts'{% endtest %}",
    )
    config = {"unique_key": "id", "strategy": "check", "check_cols": ["amount"]}
    shop.write("models/snap.yml", {"snapshots": [{"name": "snap", "relation": "ref('facts')", "config": config}]})
    flagged(shop, "history", "select amount from {{ ref('snap') }}")
    config = {"materialized": "table", "latest_version_pointer": {"enabled": True}, "meta": {"gate_product": "facts", "gate_publish": True}}
    shop.write("models/pointed_v1.sql", ref("facts"))
    shop.write("models/pointed.yml", {"models": [{"name": "pointed", "latest_version": 1, "config": config, "versions": [{"v": 1}]}]})

    for rows, code in ((events(1), 0), (events(1, amount=None), 1), (events(1, amount=20, shop="uk"), 0)):
        shop.load("facts", rows, amount="integer")
        assert shop.gate("build").code == code
    assert shop.rows("main_dw.history") == [(10,), (20,)]
    assert shop.rows("main_dw.pointed") == [(1, 1, 20, "uk")]
    assert shop.rows("main_dw.named")[0][0].endswith('"main_dw"."facts"')

    flagged(shop, "history", "select amount from {{ ref('snap') }}", product="facts")
    assert "gate_product" in " ".join(map(str, shop.gate("check", "--config-only").json["mistakes"]))


def test_a_project_that_lacks_a_step_is_told_and_nothing_changes(duck):
    duck.load("facts", events(1))
    starter = (ROOT / "starter/dbt_gate.sql").read_text()
    flagged(duck, "facts", new_rows("facts"), "gated")
    assert "`materialized: incremental`" in duck.gate("build").json["error"]

    flagged(duck, "facts", new_rows("facts"), "incremental")
    duck.write("macros/dbt_gate.sql", "\n".join(starter.splitlines()[:3]))
    assert "dbt-gate init" in duck.gate("build").json["error"]
    assert duck.tables() == {"raw.facts"}

    assert duck.gate("init").code == 0
    assert (duck.folder / "macros/dbt_gate.sql").read_text() == starter
    flagged(duck, "child", ref("facts"), product="facts")
    duck.write("macros/dbt_gate.sql", starter.replace("builtins.ref(*varargs, **kwargs)", "builtins.ref(*varargs, **kwargs) | string"))
    assert "gives dbt_gate.route a text" in duck.gate("build")["facts"]["message"]
    duck.write("macros/dbt_gate.sql", starter.replace("**kwargs)))", "**kwargs)) | string)"))
    assert (duck.gate("build").code, duck.rows("main_dw.child", "id")) == (0, [(1,)])


def test_a_ref_in_a_hook_alone_is_routed_and_a_ref_that_is_not_is_refused(duck):
    duck.model("parent", sql="select 1 as id", materialized="table", product=None)
    duck.model("child", sql="select 2 as id", materialized="table", publish=True, post_hook="select * from {{ ref('parent') }}")
    assert (duck.gate("build").code, duck.ids("child")) == (0, [2])

    starter = (duck.folder / "macros/dbt_gate.sql").read_text()
    duck.write("macros/dbt_gate.sql", starter.replace("dbt_gate.route(", "("))
    assert "needs all of macros/dbt_gate.sql" in duck.dbt("run", "--no-partial-parse").out


def test_views_below_a_table_get_their_columns_back_in_a_rollback(shop):
    twins = Twins(shop)
    twins.load("sales", events(1, 2))
    twins.model("inlined", ref("above"), "ephemeral", "shop", flag=False)
    twins.model("middle", ref("inlined"), "view", "shop", flag=False)
    twins.model("shown", ref("middle"), "view", "shop")
    twins.model("below", ref("middle"), product="shop")
    twins.model("of_another", ref("above"), "view", "other")
    nights = []
    for columns in ("id, amount", "amount, id", "amount, id, seq"):
        twins.model("above", f"select {columns} from {{{{ {raw('sales')} }}}}", product="shop")
        assert shop.gate("build").code == 0
        nights.append(twins.relations())

    for night in reversed(nights[:-1]):
        assert shop.gate("rollback", "shop", *WHY).code == 0
        assert twins.relations() == night


def test_a_view_without_the_flag_changes_with_the_flagged_view_that_reads_it(shop):
    twins = Twins(shop)
    twins.load("sales", events(1, 2, 3))
    twins.model("above", select_from(raw("sales")), product="shop")
    twins.model("shown", ref("middle"), "view", "shop")
    shop.write("tests/has_rows.sql", "select 1 from {{ ref('shown') }} having count(*) = 0")

    def night(where, *selection):
        twins.model("middle", ref("above", f" where {where}"), "view", "shop", flag=False)
        return shop.gate("build", *selection).code, sorted(id for (id,) in shop.sql("select id from main_dw.shown"))

    assert night("id > 0") == (0, [1, 2, 3])
    assert night("id > 9", "--select", "middle+") == (1, [1, 2, 3])
    assert night("id > 1") == (0, [2, 3])
    assert shop.gate("rollback", "shop", *WHY).code == 0
    assert len(shop.rows("main_dw.shown")) == 3


def test_followers_get_the_new_query_of_a_view_between_published_models(shop):
    twins = Twins(shop)
    twins.load("sales", events(1, 2, 3, 4, 5))
    twins.model("above", select_from(raw("sales")), product="shop")
    twins.model("below", ref("middle"), product="other")
    twins.follower("follower", ref("middle"))
    twins.follower("each_night", ref("middle"), "incremental", incremental_strategy="append")

    def starts_at(first):
        twins.model("middle", ref("above", f" where id >= {first}"), "view", None, flag=False)

    def firsts():
        return [shop.sql(f"select min(id) from main_dw.{name}")[0][0] for name in ("middle", "below", "follower")]

    starts_at(1)
    assert (shop.gate("build").code, firsts()) == (0, [1, 1, 1])
    starts_at(2)
    assert (shop.gate("build", "--select", "middle+").code, firsts()) == (0, [2, 2, 2])
    starts_at(3)
    assert "each_night keeps what it reads" in shop.dbt("build", "--select", "middle+").out
    assert (shop.gate("enforce").code, firsts()) == (0, [3, 3, 3])
    assert len(shop.rows("main_dw.each_night")) == 5 + 4 + 3
    starts_at(2)
    assert (shop.gate("build", "--select", "middle", "follower").code, firsts()) == (0, [2, 3, 2])

    twins.model("shown", ref("middle"), "view", "third")
    starts_at(3)
    assert shop.gate("build").code == 0
    starts_at(4)
    assert (shop.gate("build", "--select", "middle", "below", "follower").code, firsts()) == (3, [3, 4, 3])
    assert (shop.gate("build", "--select", "shown").code, firsts()) == (0, [4, 4, 4])


def test_the_rollback_of_a_view_leaves_a_table_that_was_a_view_which_it_read(shop):
    twins = Twins(shop)
    twins.load("sales", events(1, 2, 3))
    twins.model("above", select_from(raw("sales")), product="shop")
    twins.model("middle", ref("above", " where id > 1"), "view", None, flag=False)
    twins.model("shown", ref("middle"), "view", "other")
    assert shop.gate("build").code == 0
    twins.model("middle", ref("above"), product="shop")
    assert shop.gate("build").code == 0
    published = twins.relations()["middle"]

    assert shop.gate("rollback", "other", *WHY).code == 0
    assert twins.relations()["middle"] == published
