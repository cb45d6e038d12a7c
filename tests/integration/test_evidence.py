"""Only evidence of a pass publishes, and it may come from several invocations."""

import json
import shutil

import pytest
from workshop import ANY_SHARE, DAILY, KEY, MON, REPLACE, TUE, in_window, must, numbered, one, raw, rule, select_from

from dbt_gate.cli import main

NOT_NULL = {"id": ["not_null"]}


def undecided(reply, product, because):
    verdict = reply[product]
    assert (verdict.decision, verdict["publish"]) == ("undecided", False), verdict
    assert because in verdict["message"] and "dbt-gate build --select" in verdict["message"], verdict


def keep_results(shop, name):
    return "--results", shutil.copy(shop.folder / "target/run_results.json", shop.folder / f"{name}.json")


def test_artifacts_that_cannot_be_trusted(pg):
    pg.table("a", numbered(2), KEY, columns=NOT_NULL)
    assert "Run `dbt build --target TARGET` first" in pg.gate("enforce").json["error"]
    for command, cause in [(["compile"], "builds and tests nothing"), (["build", "--select", "nothing"], "nothing to decide")]:
        pg.dbt(*command)
        assert cause in pg.gate("enforce").json["error"]
    pg.dbt("build", "--empty")
    undecided(pg.gate("enforce"), "a", "--empty")

    pg.dbt("build")
    file = pg.folder / "target/run_results.json"
    whole = json.loads(file.read_text())
    file.write_text(json.dumps(whole)[:200])
    assert "cut short" in pg.gate("enforce").json["error"]
    file.write_text(json.dumps(whole | {"results": [each for each in whole["results"] if "not_null" not in each["unique_id"]]}))
    undecided(pg.gate("enforce"), "a", "not_null on a")
    file.write_text(json.dumps(whole))
    undecided(pg.gate("enforce", "--max-age", "0h"), "a", "--max-age")
    assert pg.published("a") == []

    assert pg.gate("enforce").code == 0
    undecided(pg.gate("enforce"), "a", "already published")
    assert pg.status("a") == [(None, True, "publish")]


def test_evidence_about_other_tables_or_other_rules(pg):
    names = ("rebuilt", "tampered", "no_evidence", "rule_changed", "rule_removed", "where_removed", "mode_changed")
    for name in names:
        pg.table(name, numbered(2, day=MON), must("amount > 0"), ANY_SHARE)
    pg.model("where_removed", publish=REPLACE, columns={"id": [{"not_null": {"config": {"where": "1 = 0"}}}]})
    pg.dbt("build")

    pg.dbt("run", "--select", "rebuilt", "--target-path", "elsewhere")
    pg.sql(
        "delete from main_dw_gate.tampered__batch where id = 1; drop table main_dw_dbt_test__audit.dbt_gate_quarantine_cap_no_evidence_1"
    )
    pg.model("rule_changed", must("amount > 0", config={"meta": {"gate_on_fail": "fail"}}), ANY_SHARE, publish=REPLACE)
    pg.model("rule_removed", must("amount > 0"), publish=REPLACE)
    pg.model("where_removed", publish=REPLACE, columns=NOT_NULL)
    pg.model("mode_changed", must("amount > 0"), ANY_SHARE, publish=DAILY)
    reply = pg.gate("enforce")
    causes = (
        "not the one that this run built",
        "has 1 rows",
        "no evidence table",
        "rules of",
        "rules of",
        "changed since it ran",
        "SQL or config",
    )
    for name, cause in zip(names, causes, strict=True):
        undecided(reply, name, cause)

    pg.dbt("test", "--select", "rule_changed")
    verdict = pg.gate("enforce")["rule_changed"]
    assert verdict.decision == "hold" and "Rebuild the model" in verdict.finding("row_rules")["message"]
    assert pg.night(MON, "--select", "rule_changed,test_name:row_rules")["rule_changed"].decision == "publish"


def test_a_var_inside_a_helper_is_part_of_the_rule(duck):
    duck.table("a", one(1, code="ab"), must("{{ dbt_gate.matches('code', var('pattern')) }}"))
    duck.dbt("run", pattern="^a")
    duck.dbt("test", pattern="^b")
    verdict = duck.gate("enforce")["a"]
    assert verdict.decision == "hold" and "Rebuild the model" in verdict.finding("row_rules")["message"]


def test_one_task_a_model(pg):
    pg.table("first", numbered(2), KEY, publish=None, product=None, columns=NOT_NULL)
    pg.model("between", sql=select_from("ref('first')"), materialized="table", product=None)
    pg.model("mart", KEY, sql=select_from("ref('between')"), publish=REPLACE)

    pg.dbt("build", "--select", "first")
    assert "nothing to decide" in pg.gate("enforce").json["error"]
    pg.dbt("run", "--select", "between")
    between = keep_results(pg, "between")
    pg.dbt("build", "--select", "mart")
    undecided(pg.gate("enforce"), "mart", "no result for between")
    assert pg.gate("enforce", *between).code == 0

    # The table between still holds the batch before.
    pg.load("first", numbered(3))
    undecided(pg.night(MON, "--select", "first", "mart"), "mart", "between was last seen built before its parent first")
    undecided(pg.night(MON, "--select", "first", "between", "mart,test_name:grain"), "mart", "another build of first")
    assert pg.ids("mart") == [1, 2]


def test_run_then_test_and_retry(pg):
    pg.load("ledger", [], net="integer")
    pg.load("commits", [], at="date")
    pg.table("late_ledger", numbered(2), rule("reconciles", amount="amount", ledger=raw("ledger"), ledger_amount="net"), publish=None)
    pg.model("mart", sql=select_from("ref('late_ledger')"), publish=REPLACE, product="late_ledger")
    pg.table("half_loaded", numbered(1), rule("fresh_commit", checkpoint=raw("commits"), column="at", max_age_hours=9))
    pg.table("fine", numbered(1), KEY, columns=NOT_NULL)
    pg.dbt("run")
    pg.dbt("test")
    assert {each["name"]: each["decision"] for each in pg.gate("enforce").json["products"]} == {
        "fine": "publish",
        "half_loaded": "hold",
        "late_ledger": "hold",
    }

    pg.load("ledger", [{"net": 20}])
    pg.load("commits", [{"at": TUE}])
    pg.dbt("retry")
    reply = pg.gate("enforce")
    assert (reply["late_ledger"].decision, reply["half_loaded"].decision) == ("publish", "hold")
    assert "retry of the test cannot pass" in reply["half_loaded"].finding("fresh_commit")["message"]


@pytest.mark.parametrize("test", [KEY, {"unique": {"arguments": {"column_name": "id"}}}], ids=["required", "other ancestor"])
def test_a_failed_source_test_stands_until_the_rebuild(duck, test):
    duck.load("a", one(1) * 2, tests=[test])
    duck.model("a", must("amount > 0"), publish=REPLACE)
    duck.dbt("run")
    duck.dbt("test")
    assert duck.gate("enforce")["a"].decision == "hold"
    duck.load("a", one(1))
    duck.dbt("test")
    verdict = duck.gate("enforce", "--product", "a")["a"]
    assert verdict.decision == "hold" and "stands until the candidate is rebuilt" in str(verdict["findings"])
    assert (duck.night().code, duck.ids("a")) == (0, [1])


def test_last_nights_source_test_does_not_vouch_for_tonight(duck):
    duck.load("a", numbered(2), tests=[KEY])
    duck.model("a", publish=REPLACE)
    assert duck.night().code == 0
    duck.load("a", one(1) * 2)
    undecided(duck.night(MON, "--select", "a"), "a", "has not run since raw.a was last read")


def test_models_share_one_window_and_a_broken_night_is_listed(duck):
    for name in ("a", "b"):
        duck.table(name, one(1, day=MON) + one(2, day=TUE), publish=DAILY, sql=in_window(name), product="p")
    duck.dbt("run", "--select", "a", day=MON)
    undecided(duck.night(TUE, "--select", "b"), "p", "different windows")

    duck.model("a", sql="select * from no_such_table", publish=DAILY, product="p")
    assert duck.night(MON, "--select", "a")["p"].decision == "hold"
    assert duck.status("p") == [(MON, False, "hold"), (TUE, False, "undecided")]


def test_check_judges_a_pull_request_and_records_nothing(pg):
    pg.load("codes", [{"code": "a", "version": "v1"}])
    reference = rule("pinned_reference", to=raw("codes"), field="code", pin_column="version", pointer=raw("codes"))
    pg.table("a", one(1, code="a"), KEY, columns={"code": [reference]})
    sql = "select *, {{ dbt_gate.pin(ref('a'), 'code') }} as pin from {{ dbt_gate.as_published(ref('a')) }} as a"
    pg.model("b", must("amount > 0"), sql=sql, publish=REPLACE)
    pg.night()
    shutil.copytree(pg.folder / "target", pg.folder / "production")
    pg.profile(schema="pull_request")
    ci = ("build", "--select", "state:modified", "--defer", "--state", "production")

    pg.model("b", must("amount > 50"), rule("reconciles", amount="amount", expected=3), sql=f"{sql} -- changed", publish=REPLACE)
    pg.dbt(*ci, "--empty")
    assert pg.gate("check").code == 0
    pg.dbt(*ci)
    reply = pg.gate("check")
    assert (reply.code, sorted(finding["outcome"] for finding in reply.json["findings"])) == (1, ["fail", "fail"])
    assert pg.rows("pull_request_curated.b") == []
    assert not {"pull_request_curated.gate_status", "pull_request_gate.runs"} & pg.tables()


def test_a_newer_format_or_another_package_is_refused(duck):
    duck.table("a", numbered(2))
    duck.night()
    duck.dbt("build")
    for table in ("a__stamp", "ledger_format"):
        duck.sql(f"update main_dw_gate.{table} set format = 99")
        assert "Upgrade dbt-gate" in duck.gate("enforce").json["error"]
    assert "Upgrade the package" in duck.dbt("build").out
    assert duck.decisions("a") == ["publish"]

    (duck.folder / "dbt_packages/dbt_gate").unlink()
    duck.write("dbt_packages/dbt_gate/dbt_project.yml", {"name": "dbt_gate"})
    duck.write("dbt_packages/dbt_gate/macros/v.sql", "{% macro versions() %}{{ return({'format': 1, 'interface': 9}) }}{% endmacro %}")
    assert "Install the same release of both" in duck.gate("status").json["error"]


def test_enforce_follows_the_runs_project_target_and_scoped_vars(pg, tmp_path, monkeypatch, capsys):
    target = pg.warehouse.target | {"threads": 1}
    outputs = {"dev": target | {"schema": "dev"}, "prod": target | {"schema": "main_dw"}}
    pg.write("profiles.yml", {"shop": {"target": "dev", "outputs": outputs}})
    pg.settings(vars={"shop": {"least": 5, "gate_schema": "books"}})
    pg.table("a", numbered(2), must("amount > {{ var('least') }}"))
    pg.dbt("build", "--target", "prod")
    assert "about other tables" in pg.gate("enforce", "--target", "dev").json["error"]

    monkeypatch.chdir(tmp_path)
    assert main(["enforce", "--target-path", str(pg.folder / "target")]) == 0, capsys.readouterr()
    assert (pg.ids("a"), pg.rows("books.runs", "decision")) == ([1, 2], [("publish",)])
