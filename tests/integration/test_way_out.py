"""Whatever is held, the exit code is right and the printed command gets out."""

import os
import random
from datetime import datetime, timedelta, timezone

import pytest
from twins import NEW, events, new_rows, ref
from workshop import ANY_SHARE, DAILY, KEY, MERGE, MON, TUE, in_window, must, numbered, one, quoted, raw, select_from

pytestmark = pytest.mark.long
WHY = ("--reason", "agreed")
ALL = select_from(raw("facts"))
HAS_AMOUNT = {"amount": [{"not_null": {"name": "has_amount"}}]}
YESTERDAY = datetime.now(timezone.utc).date() - timedelta(days=1)
CHAINS, FIRST = int(os.environ.get("WAY_OUT_CHAINS", "3")), int(os.environ.get("WAY_OUT_SEED", "0"))


def flagged(shop, name, sql=ALL, materialized="table", *rules, publish=True, **more):
    shop.model(name, *rules, sql=sql, materialized=materialized, publish=publish, schema=None, **more)


def ids(shop, name):
    return [id for (id,) in shop.rows(f"main_dw.{name}", "id")]


class Chain:
    """Three products, each reading the one before and a source of its own. One source is bad for a day or two."""

    def __init__(self, shop, seed):
        draw, self.shop = random.Random(seed), shop
        self.names = [f"c{seed}_{place}" for place in range(3)]
        self.is_daily, self.faulty, self.bad_days = draw.random() < 0.6, draw.choice(self.names), draw.choice([(1,), (2,), (1, 2)])
        for above, name in zip([None, *self.names], self.names, strict=False):
            shop.load(name, [], id="integer", seq="integer", amount="integer", day="date")
            sql = in_window(name) if self.is_daily else select_from(raw(name), "where true")
            if above:
                read = f"dbt_gate.batch(ref('{above}'))" if self.is_daily and draw.random() < 0.5 else f"ref('{above}')"
                sql += f" and id in (select id from {{{{ {read} }}}} as above)"
            kind = "table" if self.is_daily else draw.choice(["table", "incremental"])
            sql = f"select * from ({sql}) as own" + (NEW if kind == "incremental" else "")
            flagged(shop, name, sql, kind, publish=DAILY if self.is_daily else True, columns={"amount": ["not_null"]}, unique_key="id")
            flagged(shop, f"{name}_count", f"select count(*) as id from {{{{ ref('{name}') }}}}", product=name)

    def load(self, night, day):
        for name in self.names:
            amount = None if name == self.faulty and night in self.bad_days else 10
            self.shop.sql(f"insert into raw.{name} values ({night + 1}, {night + 1}, {quoted(amount)}, '{day}')")


def test_pasting_what_was_printed_publishes_every_product(shop):
    chains = [Chain(shop, seed) for seed in range(FIRST, FIRST + CHAINS)]
    for night in range(3):
        day = YESTERDAY - timedelta(days=2 - night)
        for chain in chains:
            chain.load(night, day)
        reply = shop.gate("build", "--day", day)
        assert reply.code in (0, 1), reply
    steps = {each["name"]: each["next_steps"] for each in shop.gate("status").json["products"]}
    cards = {each["name"]: each["today"]["steps"] for each in shop.gate("report").json["products"]}

    for chain in chains:
        name = chain.faulty
        assert reply[name]["next_step"] in (None, *steps[name][-1:]) and len(steps[name]) == 1
        assert reply[name]["next_step"] in [step["command"] for step in cards[name]][-1:] or reply[name].decision == "publish"
        shop.sql(f"update raw.{name} set amount = 10")
        pasted = shop.paste(steps[name][0])
        assert pasted.code == 0, (steps[name], pasted)
        assert {name: ids(shop, name) for name in chain.names} == {name: [1, 2, 3] for name in chain.names}, vars(chain)
    assert not any(each["next_steps"] for each in shop.gate("status").json["products"])


def test_a_healthy_product_above_stays_published(duck):
    duck.load("facts", events(1))
    duck.load("own", events(1, amount=None), amount="integer")
    flagged(duck, "orders")
    flagged(duck, "totals", ref("orders"), product="orders")
    flagged(duck, "fin", select_from(raw("own"), "where id in (select id from {{ ref('orders') }})"), columns=HAS_AMOUNT)
    duck.model("report", sql=ref("fin"), materialized="table", product=None)
    step = duck.gate("build")["fin"]["next_step"]
    duck.load("own", events(1))
    assert [each["name"] for each in duck.paste(step).json["products"]] == ["fin"]
    assert (ids(duck, "fin"), duck.decisions("orders")) == ([1], ["publish"])
    assert [duck.gate("build", "--select", selector).code for selector in ("+fin", "report")] == [0, 0]


def test_a_test_of_the_projects_own_can_be_allowed_by_name(shop):
    shop.load("facts", events(1, amount=None), amount="integer")
    flagged(shop, "facts", ALL, "table", KEY, columns=HAS_AMOUNT)
    flagged(shop, "below", ref("facts"), product="facts")
    assert shop.gate("build").code == 1
    for name, refusal in (("grain", "never be allowed"), ("has_amounts", "Did you mean `has_amount`")):
        assert refusal in shop.gate("build", "--product", "facts", "--allow", name, *WHY).json["error"]
    verdict = shop.gate("build", "--product", "facts", "--allow", "has_amount", *WHY)["facts"]
    assert (verdict.outcome("not_null"), ids(shop, "below")) == (("warn", 1), [1])
    assert shop.gate("build").code == 1


def test_after_a_rollback_nothing_below_keeps_the_rows_unnoticed(shop):
    flagged(shop, "facts", new_rows("facts"), "incremental")
    flagged(shop, "gone", product="facts")
    flagged(shop, "log", ref("facts", NEW), "incremental")
    flagged(shop, "copy", ref("facts"))
    config = {"unique_key": "id", "strategy": "timestamp", "updated_at": "changed"}
    shop.write("models/snap.yml", {"snapshots": [{"name": "snap", "relation": "ref('facts')", "config": config}]})
    for last in (1, 2):
        shop.load("facts", events(*range(1, last + 1), changed=datetime(2026, 3, 1)))
        assert shop.gate("build").code == 0
    for file in shop.folder.glob("models/gone.*"):
        file.unlink()

    def outdated():
        in_status = {each["name"] for each in shop.gate("status").json["products"] if each["outdated_by"]}
        assert in_status == {each["name"] for each in shop.gate("report").json["products"] if each["condition"] == "built_on"}
        return in_status

    rolled = shop.gate("rollback", "facts", *WHY)
    assert (rolled.code, rolled.json["followers"]["stuck"], rolled.json["followers"]["built"]) == (3, ["snap"], [])
    assert "deleted models" in rolled.json["message"] and outdated() == {"log", "copy"}
    assert (shop.gate("build", "--select", "copy", "log").code, ids(shop, "copy"), outdated()) == (0, [1], {"log"})
    (command,) = (command for command in rolled.json["rebuild"] if "--full-refresh" in command)
    assert (shop.paste(command).code, ids(shop, "log"), outdated()) == (0, [1], set())


def test_a_purge_excuses_no_hand_edit_and_a_generated_column_is_no_obstacle(pg):
    pg.table("edited", numbered(2, who="a") + one(3, amount=0, who="gone"), must("amount > 0"), ANY_SHARE)
    pg.table("computed", numbered(2), KEY, publish=MERGE)
    assert pg.night().code == 0
    assert pg.gate("quarantine", "purge", "edited", "--where", "who = 'gone'").code == 0
    pg.sql("alter table main_dw_curated.computed add column twice integer generated always as (amount * 2) stored")
    pg.load("edited", one(1, who="a") + one(2, amount=20, who="a"))
    pg.load("computed", numbered(2, amount=20))
    assert pg.night(MON, "--product", "edited", "--product", "computed", "--allow", "schema-change", *WHY).code == 0

    pg.sql("update main_dw_curated.edited set amount = 21 where id = 2")
    assert "changed by hand" in pg.gate("rollback", "edited", *WHY).json["error"]
    assert (pg.gate("rollback", "computed", *WHY).code, pg.published("computed", "twice")) == (0, [(20,), (20,)])


def test_a_followers_full_refresh_is_its_own(duck):
    duck.load("facts", events(1))
    flagged(duck, "facts", columns=HAS_AMOUNT)
    for name in ("kept", "refreshed"):
        duck.model(name, sql=ref("facts", NEW), materialized="incremental", product=None)
    assert duck.gate("build").code == 0
    duck.load("facts", events(1, 2, amount=None), amount="integer")
    assert duck.gate("build").code == 1
    duck.load("facts", events(1, 2, amount=20))
    assert duck.gate("build", "--full-refresh", "--select", "facts", "refreshed").code == 0
    assert (duck.rows("main_dw.kept", "amount"), duck.rows("main_dw.refreshed", "amount")) == ([(10,), (20,)], [(20,), (20,)])


def test_the_report_and_status_say_what_is_so(duck):
    duck.load("facts", [{"id": day.day, "day": day} for day in (MON, TUE)])
    duck.load("shrinks", numbered(9))
    duck.model("work", sql=in_window("facts"))
    flagged(duck, "shrinks", select_from(raw("shrinks")))
    flagged(duck, "followed")
    duck.model("broken", sql=ref("followed", "where no_such_column"), materialized="table", product=None)
    duck.night(TUE)
    duck.load("shrinks", numbered(1))
    duck.night(MON)
    assert duck.gate("enforce", "--product", "followed")["followed"]["message"].startswith("There is nothing new to publish.")

    status = {each["name"]: each for each in duck.gate("status", "--vars", "{gate_now: '2026-03-04'}").json["products"]}
    assert (status["work"]["lost_days"], status["followed"]["decisions"][0]["repeat"]) == ([], True)
    summaries = {
        each["name"]: each["summary"] for each in duck.gate("report", "--vars", "{gate_now: '2026-03-03T06:00:00Z'}").json["products"]
    }
    assert "would shrink" in summaries["shrinks"] and summaries["followed"] == "1 follower failed to build: broken."
    assert duck.text("audit").out.startswith("2 published models in 3 products.")


def test_leaving_takes_all_of_ours_and_nothing_else(shop):
    shop.table("facts", numbered(2) + one(3, amount=0), KEY, must("amount > 0"), ANY_SHARE, indexes=[{"columns": ["amount"]}])
    assert shop.night().code == 0
    shop.model("facts", materialized="table", product=None, schema="curated")
    before = shop.tables()
    shown = shop.gate("leave").json
    assert (shown["tables"], shown["open_rows"], shop.tables()) == (["main_dw_curated.facts"], {"facts": 1}, before)

    shop.sql("create table main_dw_gate.notes (line text)")
    assert "also holds notes" in shop.paste(shown["next_step"]).json["error"]
    shop.sql("drop table main_dw_gate.notes")
    assert shop.paste(shown["next_step"]).code == 0
    assert ({table for table in shop.tables() if "audit" not in table}, shop.ids("facts")) == (
        {"raw.facts", "main_dw_curated.facts"},
        [1, 2],
    )
    constraints, indexes = (
        ("pg_constraint where conname like 'dbt_gate%'", "pg_indexes where tablename = 'facts'")
        if shop.engine == "postgres"
        else ("duckdb_constraints() where constraint_text like '%dbt_gate%'", "duckdb_indexes()")
    )
    assert shop.sql(f"select (select count(*) from {constraints}), (select count(*) from {indexes})") == [(0, 1)]
