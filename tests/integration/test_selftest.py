"""`dbt-gate selftest`: what it proves, how it names what is broken, and that it leaves no trace. And the adapters that only it takes."""

import os
import shutil
import signal
import sys
import tempfile
import types
from dataclasses import replace

import pytest
from workshop import KEY, ROOT, numbered

from dbt_gate.features.selftest import playing
from dbt_gate.publish.in_place import InPlace

pytestmark = pytest.mark.long

RULES = sorted(file.stem for file in ROOT.glob("macros/tests/*.sql"))
STEPS = ["engine", *RULES, "replace", "window", "append", "merge", "hold", "repair", "rollback", "cleanup"]


@pytest.fixture
def traces(tmp_path, monkeypatch):
    """All that a selftest could leave: schemas, tables, files in the project, temporary files and a changed environment."""
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))

    def of(shop):
        schemas = {name for (name,) in shop.sql("select schema_name from information_schema.schemata") if not name.startswith("pg_")}
        environment = {name: value for name, value in os.environ.items() if name.startswith(("DBT_", "PYTHON_"))}
        return schemas, shop.tables(), sorted(shop.folder.iterdir()), list(tmp_path.iterdir()), environment

    return of


def causes(reply):
    assert sorted(step["name"] for step in reply.json["steps"]) == sorted(STEPS), reply.out
    return {step["name"]: step["cause"] for step in reply.json["steps"] if step["outcome"] != "pass"}


def test_all_works_and_the_users_settings_lead_it_nowhere(pg, traces, monkeypatch):
    pg.sql("create schema main_dw; create table main_dw.orders as select 7 as id")
    pg.write("macros/names.sql", "{% macro generate_schema_name(custom, node) %}main_dw{% endmacro %}")
    pg.settings(vars={"gate_schema": "main_dw"}, **{"on-run-start": "drop table main_dw.orders"})
    pg.profile(user="{{ env_var('DBT_USER') }}", dbname="{{ var('database') }}")
    pg.write(".env", "DBT_EMPTY=true\n")
    for name in ("DBT_TARGET_PATH", "DBT_LOG_PATH", "GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY"):
        monkeypatch.setenv(name, str(pg.folder / name))
    monkeypatch.setenv("DBT_USER", "postgres")
    monkeypatch.setenv("DBT_EMPTY", "true")
    # Any attempt to alert would complain of it.
    monkeypatch.setenv("DBT_GATE_ALERT_URLS", "nowhere")
    before = traces(pg)

    given = f"{{database: {pg.warehouse.login['dbname']}, gate_schema: main_dw, selftest_schema: main_dw, gate_direct_targets: [dev]}}"
    reply = pg.gate("selftest", "--vars", given)
    assert (reply.code, causes(reply), reply.json["adapter"]) == (0, {}, "postgres")
    assert traces(pg) == before and pg.rows("main_dw.orders") == [(7,)]
    assert "alert" not in reply.err.lower()


def test_each_broken_part_is_a_failed_line_with_its_cause(duck, traces, monkeypatch):
    package = duck.folder / "dbt_packages/dbt_gate"
    package.unlink()
    shutil.copytree(ROOT / "macros", package / "macros")
    shutil.copy(ROOT / "dbt_project.yml", package)
    for file, old, new in [("search", "strlen", "no_such_function"), ("hex", "0x", "")]:
        macros = package / f"macros/engines/duckdb/{file}.sql"
        assert old in macros.read_text()
        macros.write_text(macros.read_text().replace(old, new))
    publish = InPlace.publish

    def publish_all_but_merge(self, changes, views, record):
        if record.entry.product == "merge":
            raise NotImplementedError("no merge yet")
        publish(self, changes, views, record)

    monkeypatch.setattr(InPlace, "publish", publish_all_but_merge)
    before = traces(duck)

    reply = duck.text("selftest")
    lines = {line.split()[1].rstrip(":"): line for line in reply.out.splitlines()[: len(STEPS)]}
    failed = {name: line for name, line in lines.items() if not line.startswith("PASS")}
    assert (reply.code, sorted(lines), sorted(failed)) == (1, sorted(STEPS), ["change_log", "merge", "prohibited_fields", "rollback"]), (
        reply.out
    )
    assert "no_such_function" in failed["prohibited_fields"] and "gave fail with 2 failures, and not pass" in failed["change_log"]
    assert "no merge yet" in failed["merge"] and "In merge mode" in failed["rollback"]
    assert traces(duck) == before


def test_a_cancelled_one_cleans_up(pg, traces, monkeypatch):
    build, made = playing.build, set()

    def cancel_at_the_first_model(location, arguments, job):
        def on_line(line):
            if "OK created" in line and not made:
                made.update(pg.tables())
                os.kill(os.getpid(), signal.SIGTERM)

        return build(location, arguments, replace(job, progress=on_line))

    monkeypatch.setattr(playing, "build", cancel_at_the_first_model)
    before = traces(pg)
    reply = pg.gate("selftest")
    assert reply.code == 2 and "Interrupted" in reply.json["error"]
    assert made and traces(pg) == before


@pytest.fixture
def heir(pg, tmp_path_factory, monkeypatch):
    """A project on an adapter that builds on dbt-postgres as dbt-redshift does, so that dispatch finds our `postgres__` macros."""
    from dbt.adapters import postgres
    from dbt.adapters.base import AdapterPlugin

    folder = tmp_path_factory.mktemp("dbt_heir")
    (folder / "dbt_project.yml").write_text("name: dbt_heir")

    class Credentials(postgres.PostgresCredentials):
        type = "heir"

    class Connections(postgres.PostgresConnectionManager):
        TYPE = "heir"

    class HeirAdapter(postgres.PostgresAdapter):
        ConnectionManager = Connections

    plugin = AdapterPlugin(HeirAdapter, Credentials, str(folder), dependencies=["postgres"], project_name="dbt_heir")
    monkeypatch.setitem(sys.modules, "dbt.adapters.heir", types.SimpleNamespace(Plugin=plugin))
    monkeypatch.setitem(sys.modules, "dbt.adapters.heir.__version__", types.SimpleNamespace(version="1.11.0"))
    pg.profile(type="heir")
    return pg


def test_another_adapter_is_refused_before_anything_is_built(heir):
    heir.table("gated", numbered(2), KEY, pre_hook="create table raw.hooked (id integer)")
    heir.table("plain", numbered(2), KEY, materialized="table", publish=None)
    before, refusal = heir.tables(), "The adapter `heir` is not supported"
    for reply in (heir.night(), heir.gate("status")):
        assert reply.code == 2 and refusal in reply.json["error"]
    assert heir.tables() == before

    heir.dbt("build")
    refused = [result["unique_id"].split(".")[2] for result in heir.dbt_results() if refusal in (result["message"] or "")]
    assert sorted(refused) == ["dbt_gate_grain_plain_id", "gated"]
    assert heir.tables() == before | {"main_dw.plain"}


def test_another_adapter_is_tried_without_its_parents_engine(heir, traces):
    before = traces(heir)
    reply = heir.gate("selftest")
    failed = causes(reply)
    assert reply.code == 1 and "macros/engines/heir/engine.sql and enforcer/dbt_gate/warehouse/heir.py" in failed["engine"]
    assert "macros/engines/heir/search.sql" in failed["prohibited_fields"] and "warehouse/heir.py" in failed["replace"]
    assert failed.keys().isdisjoint({"grain", "reconciles", "cleanup"}), reply.out
    assert traces(heir) == before
