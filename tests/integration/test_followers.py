"""Followers are built after the publish, and the gate is never greener than dbt."""

from workshop import DAILY, KEY, MON, REPLACE, TUE, in_window, must, numbered, one, raw, select_from

WHY = ("--reason", "agreed")
TOTAL = "select cast(sum(amount) as integer) as total from {{ ref('facts') }}"
SNAPSHOT = """
{% snapshot history %}
{{ config(unique_key='id', strategy='check', check_cols='all') }}
select * from {{ ref('facts') }}
{% endsnapshot %}
"""


def follower(shop, name, sql=TOTAL, *tests, materialized="table", product=None):
    shop.model(name, *tests, sql=sql, materialized=materialized, product=product)


def read(shop, name):
    return [row[0] for row in shop.rows(f"main_dw.{name}")]


def test_followers_through_plain_builds_a_hold_and_a_rollback(shop):
    shop.table("facts", numbered(4))
    follower(shop, "report", product="facts")
    follower(shop, "nightly_totals", materialized="incremental")
    follower(shop, "inlined", materialized="ephemeral")
    follower(shop, "watched", select_from("ref('inlined')"), must("total > 0"), product="reports")
    shop.write("snapshots/history.sql", SNAPSHOT)
    shop.write("tests/agrees.sql", "select * from {{ ref('report') }} where total <> (select sum(amount) from {{ ref('facts') }})")

    assert "nightly_totals keeps what it reads" in shop.dbt("build").out
    judged = (shop.folder / "target/run_results.json").read_bytes()
    named = shop.gate("enforce", "--no-followers")
    assert (named.code, named["facts"].decision, named.json["deferred"]) == (3, "publish", ["reports"])
    assert named.json["followers"]["command"].startswith("dbt build --select history nightly_totals report watched --vars")

    # As after a kill: the publish stands, and the ledger knows what is owed.
    again = shop.gate("enforce")
    assert (again.json["followers"]["built"], again["reports"].decision) == (["history", "nightly_totals", "report", "watched"], "publish")
    assert shop.gate("enforce").json["followers"]["built"] == []
    assert (read(shop, "report"), read(shop, "nightly_totals"), read(shop, "history")) == ([40], [40], [1, 2, 3, 4])
    assert (shop.folder / "target/run_results.json").read_bytes() == judged

    shop.load("facts", one(1))
    held = shop.night()
    assert (held.code, held.json["followers"]["skipped"]) == (1, ["history", "nightly_totals", "report", "watched"])
    assert read(shop, "report") == [40]
    assert shop.gate("enforce", "--product", "facts", "--allow", "shrink", *WHY).code == 0
    assert (read(shop, "report"), read(shop, "nightly_totals")) == ([10], [10, 40])

    undone = shop.gate("rollback", "facts", *WHY)
    assert (undone.code, read(shop, "report"), read(shop, "nightly_totals")) == (3, [40], [10, 40])
    assert undone.json["followers"]["refresh_command"] == "dbt build --select nightly_totals+ --full-refresh --target dev"


def test_followers_of_run_then_test_of_a_selector_and_of_a_failure(duck):
    duck.table("facts", numbered(2), KEY)
    follower(duck, "report")
    duck.dbt("run")
    duck.dbt("test")
    assert (duck.gate("enforce").code, read(duck, "report")) == (0, [20])

    duck.load("facts", numbered(3))
    follower(duck, "unselected")
    follower(duck, "broken", TOTAL + " where no_such_column")
    follower(duck, "below_broken", select_from("ref('broken')"))
    duck.model("staged", sql="select 1 as id union all select 1", product=None, materialized="table", columns={"id": ["unique"]})
    follower(duck, "joined", TOTAL + ", {{ ref('staged') }} as staged")
    nightly = {"union": [{"method": "fqn", "value": "*"}, {"exclude": [{"method": "fqn", "value": "unselected"}]}]}
    duck.write("selectors.yml", {"selectors": [{"name": "nightly", "default": True, "definition": nightly}]})
    reply = duck.night()
    assert (reply.code, reply["facts"].decision, reply.json["failed"]) == (3, "publish", ["the test unique on staged"])
    followers = reply.json["followers"]
    assert (followers["built"], followers["failed"], followers["skipped"]) == (["report"], ["broken"], ["below_broken", "joined"])
    assert read(duck, "report") == [30] and "main_dw.unselected" not in duck.tables()


def test_a_product_waits_for_the_one_that_it_reads(pg):
    """Each upstream product here is held by a guard alone, so all of its tests pass."""
    pg.table("facts", numbered(10))
    pg.model("direct", sql=TOTAL, publish=REPLACE)
    pg.write("functions/total.sql", "select cast(sum(amount) as bigint) from {{ ref('facts') }}")
    pg.write("functions/total.yml", {"functions": [{"name": "total", "returns": {"data_type": "bigint"}}]})
    pg.model("called", sql="select {{ function('total') }}() as total", publish=REPLACE)
    pg.model("work", sql=TOTAL, product=None)
    pg.model("afar", sql=select_from("ref('work')"), publish=REPLACE)
    readers = ("afar", "called", "direct")
    assert pg.night().code == 0

    pg.load("facts", one(1))
    reply = pg.night()
    assert all("facts has not published that" in reply[name]["message"] for name in readers)
    assert [pg.published(name) for name in readers] == [[(100,)]] * 3
    assert pg.gate("enforce", "--product", "facts", "--allow", "shrink", *WHY).code == 0
    pg.gate("enforce")
    assert [pg.published(name) for name in readers] == [[(10,)]] * 3


def test_a_failed_unit_test_stands_until_the_rebuild(duck):
    def expect(id):
        given = [{"input": raw("facts"), "rows": [{"id": 1}]}]
        duck.write(
            "models/unit.yml", {"unit_tests": [{"name": "copies", "model": "facts", "given": given, "expect": {"rows": [{"id": id}]}}]}
        )

    duck.table("facts", numbered(2), KEY)
    duck.dbt("run")
    for id in (2, 1):
        expect(id)
        duck.dbt("test")
        verdict = duck.gate("enforce")["facts"]
        assert (verdict.decision, verdict.outcome("copies")) == ("hold", ("fail", 1))
    assert duck.night().code == 0


def test_a_job_for_one_day_does_not_publish_another(duck):
    duck.table("days", one(1, day=MON) + one(2, day=TUE), KEY, publish=DAILY, sql=in_window("days"))
    duck.dbt("build", day=MON)
    monday = duck.folder / "monday"
    (duck.folder / "target").rename(monday)
    duck.dbt("build", day=TUE)
    duck.dbt("test", day=MON)
    assert "This run is for 2026-03-02, but days was last built for 2026-03-03" in duck.gate("enforce")["days"]["message"]
    assert "is not the one that this run built" in duck.gate("enforce", "--target-path", monday)["days"]["message"]
    assert duck.ids("days") == []
