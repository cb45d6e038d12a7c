"""One product with a table in each mode. Spark is slow to start a statement, so the tests are steps of one story, in order."""

from datetime import date

import pytest
from workshop import APPEND, DAILY, KEY, MERGE, MON, REPLACE, TUE, in_window, numbered, one, raw, select_from

from dbt_gate.publish import versioned

TABLES = {"whole": REPLACE, "daily": DAILY, "log": APPEND, "state": MERGE}
SQL = {"daily": in_window("daily"), "log": select_from(raw("log"), "where id >= {{ dbt_gate.watermark('id', '0') }} - 1")}
HELPERS = ("published", "as_published")
ALLOW = ["--product", "shop", "--reason", "agreed", *(f"--allow={name}" for name in ("shrink", "rewrite", "schema-change"))]


@pytest.fixture(scope="module")
def shop(new_spark_shop):
    shop = new_spark_shop()
    shop.load("whole", numbered(4, note="a", size="big"))
    shop.load("daily", numbered(2, day=MON) + numbered(3, 4, day=date(2026, 3, 1)))
    shop.load("log", numbered(3))
    shop.load("state", numbered(3))
    for name, publish in TABLES.items():
        shop.model(name, *[KEY] * (name != "whole"), sql=SQL.get(name), publish=publish, product="shop", persist_docs={"relation": True})
    shop.write("models/whole.yml", (shop.folder / "models/whole.yml").read_text() + "  description: It's all there.\n")
    return shop


def served(shop):
    """Each table's columns with their types, and its rows."""
    return {name: ([row[:2] for row in shop.sql(f"describe main_dw_curated.{name}")], shop.published(name)) for name in TABLES}


def view_text(shop, name):
    return dict(row[:2] for row in shop.sql(f"describe extended {name}"))["View Text"]


def test_a_dry_run_changes_nothing(shop):
    assert shop.dbt("build", day=date(2026, 3, 1), days=2).code == 0
    before = shop.tables(), shop.files()
    assert shop.gate("enforce", "--dry-run")["shop"].decision == "publish"
    assert (shop.tables(), shop.files()) == before


def test_the_first_publish(shop):
    assert shop.gate("enforce")["shop"].decision == "publish"
    assert {name: shop.ids(name) for name in TABLES} == {"whole": [1, 2, 3, 4], "daily": [1, 2, 3, 4], "log": [1, 2, 3], "state": [1, 2, 3]}
    assert shop.status("shop") == [(date(2026, 3, 1), True, "publish"), (MON, True, "publish")]
    assert ("Comment", "It's all there.") in [row[:2] for row in shop.sql("describe extended main_dw_curated.whole")]
    shop.sql("create view raw.a_readers_view as select id from main_dw_curated.daily")
    shop.first = served(shop)


def test_each_guard_holds(shop):
    shop.load("whole", one(1, amount=1.5, size=3))
    shop.load("daily", one(1, day=TUE, extra="moved") + one(5, day=TUE, extra="new"))
    shop.load("log", one(2) + one(3, amount=11) + one(4))
    shop.load("state", one(3, amount=2**40) + one(4), amount="bigint")
    reply = shop.night(TUE)

    assert reply["shop"].decision == "hold"
    assert [name for name in ("shrink", "rewrite", "schema-change") if f"--allow {name}" not in reply.out] == []
    assert served(shop) == shop.first
    assert shop.status("shop")[-1] == (TUE, False, "hold")


def test_allowed_changes_keep_the_parts_that_they_do_not_touch(shop):
    sunday = {file for file in shop.files() if "day=2026-03-01" in str(file)}
    assert shop.gate("enforce", *ALLOW)["shop"].decision == "publish"

    assert served(shop)["whole"] == ([("id", "int"), ("amount", "double"), ("size", "int")], [(1, 1.5, 3)])
    assert shop.published("daily", "id, day(day), extra") == [(1, 3, "moved"), (2, 2, None), (3, 1, None), (4, 1, None), (5, 3, "new")]
    assert shop.published("log") == [(1, 10), (2, 10), (3, 11), (4, 10)]
    assert served(shop)["state"] == ([("id", "int"), ("amount", "bigint")], [(1, 10), (2, 10), (3, 2**40), (4, 10)])
    assert shop.rows("raw.a_readers_view") == [(n,) for n in range(1, 6)]
    assert sunday and sunday == {file for file in shop.files() if "day=2026-03-01" in str(file)}


def test_a_rollback_restores_rows_and_columns(shop):
    assert shop.gate("rollback", "shop", "--reason", "wrong").code == 0
    assert served(shop) == shop.first
    assert shop.status("shop")[-1] == (TUE, False, "rollback")
    assert shop.decisions("shop") == ["publish", "hold", "publish", "rollback"]


def test_models_can_read_what_is_published_and_the_history(shop):
    counts = ", ".join(f"(select count(*) from {{{{ dbt_gate.{helper}(ref('daily')) }}}}) as {helper}" for helper in HELPERS)
    shop.model("counted", sql=f"select {counts}", product=None, materialized="table")
    shop.settings(models={"dbt_gate": {"+enabled": True}})
    built = shop.dbt("run", "--select", "counted", "package:dbt_gate", day=TUE)
    shop.settings()
    (shop.folder / "models/counted.sql").unlink()
    (shop.folder / "models/counted.yml").unlink()

    assert built.code == 0, built.out
    assert shop.rows("main_dw.counted") == [(4, 4)]
    assert shop.rows("main_dw.gate_runs", "run_id, is_rolled_back", "decision = 'publish'") == [(1, False), (3, True)]
    assert shop.rows("main_dw.gate_product_days", "day(day), holds") == [(1, 0), (2, 0), (3, 1)]
    assert shop.rows("main_dw.gate_quarantine_trend", "input_rows", "model = 'log' and run_id = 1") == [(3,)]


def test_a_year_of_days_changes_no_view_and_old_versions_are_cleared(shop, monkeypatch):
    monkeypatch.setattr(versioned, "GRACE_SECONDS", 0)
    days = "select cast(id + 10 as int) as id, 10 as amount, date_add(date '2026-03-02', cast(id as int)) as day from range(365)"
    shop.load_query("daily", days)
    shop.load("whole", numbered(4, note="a", size="big"))
    shop.load("log", numbered(3))
    shop.load("state", numbered(3))
    text = view_text(shop, "main_dw_curated.daily")
    reply = shop.night(MON, days=365, gate_keep=1)

    assert reply["shop"].decision == "publish", reply.out
    assert shop.ids("daily") == [3, 4, *range(10, 375)]
    assert view_text(shop, "main_dw_curated.daily") == text
    assert len(view_text(shop, "main_dw_gate.current_version")) < 500
    # Left are the version before, for a rollback, and this one. The one that was rolled back had a table of its own.
    assert len([table for table in shop.tables() if "daily__rows" in table]) == 1
    assert len(shop.files(table="daily__rows_*")) == 2 + 365
    assert len(shop.files(table="gate_status__rows_*")) == 2


def test_a_reader_of_one_day_opens_only_that_days_current_file(shop):
    for file in shop.files(table="daily__rows_*"):
        if "day=2026-03-02" not in str(file) or "part=2026-03-02_1x" in str(file):
            file.write_bytes(b"not Parquet")
    assert shop.rows("main_dw_curated.daily", "id", "day = date '2026-03-02'") == [(10,)]


def test_the_commands_that_only_read(shop):
    assert shop.gate("check").code == 0
    assert shop.gate("audit").code == 0
    assert shop.gate("report").code == 0
    assert "shop" in (shop.folder / "dbt-gate-report.html").read_text()
    (product,) = shop.gate("status", "shop").json["products"]
    assert product["published_days"] == ["2026-03-01 to 2027-03-01"]


@pytest.mark.parametrize(
    "command",
    [
        ["quarantine", "list", "daily"],
        ["quarantine", "reject", "daily", "--where", "true", "--reason", "x"],
        ["quarantine", "purge", "daily", "--where", "true", "--reason", "x"],
    ],
    ids=lambda command: " ".join(command[:2]),
)
def test_a_command_that_does_not_work_says_so_and_changes_nothing(shop, command):
    before = shop.tables(), shop.files()
    reply = shop.gate(*command)
    assert reply.code == 2
    assert "on spark, and nothing was changed" in reply.json["error"]
    assert (shop.tables(), shop.files()) == before
