"""dbt-gate around dbt 2: its own runs and plain ones, their options, followers, and failures."""

import json
import shlex

import pytest
from test_pull_requests import test_check_names_the_guards_and_an_allowance_lasts_one_publish  # noqa: F401
from workshop import ANY_SHARE, DAILY, KEY, MON, TUE, in_window, must, night_of, numbered, one, select_from

from dbt_gate import api

SECRET = "private-remark"


@pytest.fixture(scope="module")
def shop(new_workshop):
    shop = new_workshop("duckdb")
    outputs = {name: shop.warehouse.target | {"schema": schema} for name, schema in (("dev", "laptop"), ("prod", "main_dw"))}
    shop.write("profiles.yml", {"shop": {"target": "dev", "outputs": outputs}})
    rows = one(1, day=MON) + one(2, day=MON, amount=0) + one(3, day=TUE)
    shop.table("days", rows, KEY, must("amount > {{ var('least', 0) }}"), ANY_SHARE, publish=DAILY, sql=in_window("days"))
    seen = "select count(*) as n, '{{ var('gate_start', '') }}' as day from {{ ref('days') }}"
    shop.model("follower", sql=seen, materialized="table", product=None)
    return shop


def test_enforce_follows_a_plain_build_and_asks_for_what_dbt_2_does_not_record(shop, dbt2, monkeypatch):
    assert shop.dbt("build", "--target", "prod", least=1).code == 0
    judged = (shop.folder / "target/run_results.json").read_bytes()
    refused = shop.gate("enforce")
    assert (refused.code, "Pass --vars with least" in refused.err) == (2, True)

    monkeypatch.delenv("DBT_GATE_DBT")
    alone = shop.gate("enforce", "--vars", "{least: 1}")
    assert (alone.code, alone.json["target"], alone["days"].counts(), shop.ids("days")) == (3, "prod", (2, 1, 1, 0), [1])
    assert "Name it with --dbt" in alone.err

    named = shop.gate("enforce", "--vars", "{least: 1}", "--dbt", dbt2, "--no-followers")
    assert shlex.split(named.json["followers"]["command"])[:4] == [dbt2, "build", "--select", "follower"]
    assert shop.gate("enforce", "--vars", "{least: 1}", "--dbt", dbt2).json["followers"]["built"] == ["follower"]
    assert shop.rows("main_dw.follower") == [(1, str(MON))]
    assert (shop.folder / "target/run_results.json").read_bytes() == judged


def test_backfill_and_rollback_build_the_followers(shop, dbt2):
    assert shop.gate("backfill", "days", "--from", TUE, "--to", TUE, "--target", "prod").code == 0
    assert (shop.ids("days"), shop.rows("main_dw.follower", "n")) == ([1, 3], [(2,)])
    assert shop.gate("rollback", "days", "--reason", "wrong", "--target", "prod").code == 0
    assert (shop.ids("days"), shop.rows("main_dw.follower", "n")) == ([1], [(1,)])


@pytest.mark.parametrize("option", [["--empty"], ["--sample", "3 days"]])
def test_a_plain_trial_is_never_published(shop, option):
    assert shop.dbt("build", "--target", "prod", "--select", "days", *option, day=TUE).code == 0
    verdict = shop.gate("enforce")["days"]
    assert (verdict.decision, shop.ids("days")) == ("undecided", [1]) and option[0] in repr(verdict)


def test_results_without_their_manifest_are_refused(shop):
    assert shop.dbt("build", "--target", "prod", "--select", "days", day=TUE).code == shop.dbt("ls").code == 0
    reply = shop.gate("enforce")
    assert (reply.code, "has overwritten" in reply.err, shop.ids("days")) == (2, True, [1])


def test_a_failed_build_leaks_no_row_and_a_retry_publishes(duck, dbt2, monkeypatch):
    duck.table("casts", one(1, note=SECRET), must("cast(note as integer) > 0"))
    duck.table("misspelt", numbered(1), must("id > 0"), sql=select_from("source('raw', 'misspelt')", "where no_such_column"))
    duck.table("mistaken", numbered(1), meta={"gate_ownr": "me"})
    monkeypatch.delenv("DBT_GATE_DBT")
    with duck.inside():
        outcome = api.build("--static-analysis", "off", dbt=dbt2, vars=night_of(MON))
    said = json.dumps(api.as_dict(outcome))
    assert (outcome.exit_code, SECRET in said, f"--dbt {dbt2}" in said) == (1, False, True)
    assert 'Referenced column \\"no_such_column\\" not found' in said and "Did you mean `gate_owner`?" in said
    assert [holder for holder in duck.holders_of(SECRET) if holder.startswith("main_dw")] == []

    monkeypatch.setenv("DBT_GATE_DBT", dbt2)
    duck.load("casts", one(1, note="7"))
    duck.dbt("retry")
    assert duck.gate("enforce")["casts"].decision == "publish"

    wrong = duck.gate("build", "--select", "casts", "--no-such-option")
    assert (wrong.code, "unexpected argument '--no-such-option'" in wrong.err) == (2, True)


def test_dbt_2_can_open_a_file_that_the_enforcer_has_made(duck):
    duck.profile(attach=[{"path": str(duck.folder / "marts.duckdb")}])
    duck.model("made_up", KEY, sql="select 1 as id", publish=True)
    assert (duck.gate("build").code, duck.ids("made_up")) == (0, [1])


def test_what_dbt_2_cannot_do_holds_its_own_product_alone(duck):
    def contracted(constraint):
        columns = {"id": {"data_type": "integer", "constraints": [constraint]}, "amount": {"data_type": "integer"}}
        return {"columns": columns, "contract": {"enforced": True}}

    duck.table("parent", numbered(1), **contracted({"type": "primary_key"}))
    duck.table("child", numbered(1), **contracted({"type": "foreign_key", "to": "ref('parent')", "to_columns": ["id"]}))
    duck.table("filtered", numbered(1), must("id > 0", config={"where": "id > 0"}))
    duck.write("macros/where.sql", "{% macro get_where_subquery(relation) %}{{ return(relation) }}{% endmacro %}")
    duck.model("headed", sql="{% call set_sql_header(config) %}create temp macro f() as 7;{% endcall %} select f() as id", publish=True)
    reply = duck.night()
    assert (reply["parent"].decision, duck.published("headed")) == ("publish", [(7,)])
    assert "cannot keep a foreign key off the batch" in repr(reply["child"])
    assert "cannot apply the project's own `get_where_subquery`" in repr(reply["filtered"])
