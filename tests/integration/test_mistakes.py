"""A mistake names the model, the key and what is allowed. It holds its own product and leaves the others alone."""

import os

import pytest
from postgres_server import free_port
from workshop import ANY_SHARE, APPEND, KEY, REPLACE, must, numbered, one, rule, select_from


def rules(**config):
    return [must("amount > 0", config=config)]


#: Tests, changes to the model, and what the message must say.
IN_THE_CONFIG = {
    "meta_key": (rules(meta={"gate_onfail": "fail"}), {}, "Did you mean `gate_on_fail`?"),
    "outcome": (rules(meta={"gate_on_fail": "drop"}), {}, "Allowed: fail, quarantine, warn"),
    "mute_without_a_date": (rules(severity="warn"), {}, "needs `gate_review_by`"),
    "mute_without_an_owner": (
        rules(meta={"gate_on_fail": "warn", "gate_review_by": "2999-01-01"}),
        {"meta": {"gate_owner": None}},
        "needs `gate_owner`",
    ),
    "review_date": (rules(meta={"gate_on_fail": "warn", "gate_review_by": "soon"}), {}, "must be a date"),
    "threshold": (rules(error_if=">10"), {}, "`error_if` would weaken"),
    "no_evidence": (rules(store_failures=False), {}, "`store_failures` would weaken"),
    "lowered_prohibition": ([rule("prohibited_fields", {"meta": {"gate_on_fail": "quarantine"}})], {}, "cannot be lowered"),
    "test_name": ([rule("grian", key=["id"])], {}, "Allowed: change_log, complete"),
    "outside_meta": (rules(gate_on_fail="fail"), {}, "Put it under `meta`"),
    "on_a_column": ([], {"columns": {"id": {"config": {"meta": {"gate_on_fail": "fail"}}}}}, "does nothing on the column id"),
    "argument": ([rule("quarantine_cap", max_rat=0.5)], {}, "Did you mean `max_rate`?"),
    "percentage": ([rule("quarantine_cap", max_rate=2)], {}, "`max_rate` must be a number from 0 to 1; got `2`"),
    "key_of_a_rule": ([rule("row_rules", rules=[{"reason": "x", "expresion": "true"}])], {}, "Did you mean `expression`?"),
    "no_pin": ([rule("pinned_reference", to="ref('fine')", columns=["id"], field="id", pin_column="id")], {}, "exactly one of `pin`"),
    "no_parent": (
        [rule("pinned_reference", to="ref('fine')", columns=["id"], field="id", pin_column="id", pin=1)],
        {},
        "-- depends_on: {{ ref('fine') }}",
    ),
    "publish_key": ([], {"publish": REPLACE | {"alow_empty": True}}, "Did you mean `allow_empty`?"),
    "mode": ([], {"publish": {"mode": "upsert"}}, "Allowed: replace, window, append, merge"),
    "deletes_without_merge": ([], {"publish": REPLACE | {"delete_when": "true"}}, "is for `mode: merge` only"),
    "append_without_a_grain": ([], {"publish": APPEND}, "exactly one dbt_gate.grain"),
    "own_table": ([], {"alias": "gate_status"}, "says what is published"),
    "promotion": ([], {"columns": {"id": [{"unique": {"config": {"meta": {"gate_on_fail": "quarantine"}}}}]}}, "cannot promote"),
    "keeps_held_rows": ([], {"sql": select_from("ref('growing')")}, "growing (incremental) lies between two gated models"),
}
IN_THE_COLUMNS = {
    "column": ([rule("grain", key=["idd"])], {}, "Did you mean `id`? Allowed: id, amount"),
    "window_column": ([], {"publish": {"mode": "window", "column": "amount"}}, "must be a column of type date"),
    "window_under_where": ([must("count(*) over () > 1", config={"where": "id > 0"})], {}, "`where` cannot limit the rows"),
    "reserved_column": ([], {"sql": "select 1 as _gate_reason"}, "starts with `_gate_`"),
}
MISTAKES = IN_THE_CONFIG | IN_THE_COLUMNS


@pytest.fixture(scope="module")
def night(new_workshop):
    shop = new_workshop("duckdb")
    shop.table("fine", numbered(2), KEY)
    shop.model("growing", sql=select_from("ref('fine')"), materialized="incremental", product=None)
    shop.table("no_product", numbered(1), product=None, meta={"gate_prodcut": "fine"})
    for name, (tests, changes, _) in MISTAKES.items():
        shop.table(name, numbered(1), *tests, **changes)
    return shop, shop.night(), shop.gate("check", "--config-only")


@pytest.mark.parametrize("name", MISTAKES)
def test_mistake(night, name):
    shop, reply, checked = night
    hint = MISTAKES[name][2]
    assert reply[name].decision == "hold"
    assert [problem for problem in reply[name]["problems"] if problem.startswith(name) and hint in problem], reply[name]
    assert shop.published(name) == []
    if name in IN_THE_CONFIG:
        assert checked.code == 1 and [mistake for mistake in checked.json["mistakes"] if mistake.startswith(name) and hint in mistake]


def test_the_others_publish_and_a_model_without_a_product_is_not_overlooked(night):
    _, reply, _ = night
    assert (reply["fine"].decision, reply["shop"].decision) == ("publish", "hold")
    assert "Did you mean `gate_product`?" in reply["shop"]["message"]


def test_bad_input_exits_2_with_the_cause(pg):
    def error(*arguments):
        reply = pg.gate(*arguments)
        assert reply.code == 2 and "hunter2" not in reply.out + reply.err
        return reply.json["error"]

    pg.table("a", numbered(2))
    pg.dbt("build")
    assert "--allow needs --product" in error("enforce", "--allow", "shrink")
    assert "such as 30s" in error("enforce", "--max-age", "long")
    assert "Unknown product `aa`. Did you mean `a`?" in error("enforce", "--product", "aa")
    assert "such as 2026-03-02" in error("build", "--day", "3/2/2026")
    assert "such as 2026-03-02" in error("build", "--day", "9999-12-31")
    assert "--selct" in error("build", "--selct", "a")
    assert "no dbt_project.yml" in error("enforce", "--project-dir", pg.folder / "models")
    assert "`gate_timezone` must be a zone name" in error("enforce", "--vars", "{gate_timezone: Mars}")
    for changes, cause in [
        ({"port": free_port(), "retries": 0}, "nothing is listening"),
        ({"dbname": "no_such", "retries": 0}, "the database does not exist"),
        ({"port": "hunter2"}, "is invalid"),
    ]:
        pg.profile(password="hunter2", **changes)
        assert cause in error("enforce")
    pg.write("profiles.yml", "shop:\n  password: hunter2\n broken: [")
    assert "not valid YAML" in error("enforce")

    # A build that never started must not publish the one before.
    pg.profile()
    pg.write("models/broken.sql", select_from("ref('nowhere')"))
    assert "nowhere" in error("build")
    assert pg.decisions("a") == []


def test_the_console_tells_the_person_on_call_what_to_do(duck, monkeypatch):
    duck.table("events", numbered(3) + one(4, amount=0), must("amount > 0"), rule("quarantine_cap"), meta={"gate_runbook": "[wiki]"})
    duck.table("casts", one(1, note="private-remark"), must("cast(note as integer) > 0"), ANY_SHARE)
    duck.table("fine", numbered(1))
    monkeypatch.setitem(os.environ, "GITHUB_OUTPUT", str(duck.folder / "outputs"))
    reply = duck.text("build", "--log-level", "error")

    assert reply.code == 1
    assert reply.out.split("events: HOLD. ")[1].splitlines()[:7] == [
        "This build is not published. Readers have nothing yet.",
        "  events: 4 input, 3 accepted, 1 quarantined, 0 duplicate",
        "  FAIL events, quarantine_cap: 1 of 4 rows (25%) quarantined, over the cap of 2%.",
        '  QUARANTINE events, row_rules: 1 of 4 rows break the rule, with the reason "amount > 0".',
        "  Owner: data-team.  Runbook: [wiki]",
        "  See the rows: dbt-gate explain events --target dev",
        "  Then rebuild: dbt-gate build --select +events --target dev",
    ]
    assert "logs/dbt.log" in reply.out and "private-remark" not in reply.out + reply.err
    assert duck.holders_of("private-remark") == ["dbt.log", "run_results.json"]
    assert {"publish=false", "publish_events=false", "publish_fine=true"} <= set((duck.folder / "outputs").read_text().splitlines())
