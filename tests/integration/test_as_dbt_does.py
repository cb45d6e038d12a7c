"""Settings mean to the gate what they mean to dbt, and only what judges a run follows it."""

import json
import sys
from datetime import date

import pytest
from workshop import KEY, REPLACE, must, numbered

from dbt_gate import api

TYPED = "{as_of: 2026-03-02, quoted: '2026-03-02', labels: {1: a - b}, tiny: 1.0e-7}"
READS_TYPES = """
select
    {{ (var('as_of') + modules.datetime.timedelta(days=1)).day }} as day,
    '{{ var('quoted')[:4] }}' as year,
    '{{ var('labels').get(1, 'unknown') }}' as label,
    {{ (var('tiny') * 10000000) | round | int }} as one
"""


def plain_dbt(shop, *arguments):
    from dbt.cli.main import dbtRunner

    with shop.inside() as (out, _):
        assert dbtRunner().invoke(list(arguments)).success, out.getvalue()


def test_vars_keep_their_types_on_every_way_in(duck, monkeypatch):
    duck.model("typed", must("day > {{ var('as_of').day }}"), sql=READS_TYPES, publish=REPLACE)
    assert duck.gate("build", "--vars", TYPED).code == 0
    assert duck.published("typed") == [(3, "2026", "a - b", 1)]

    with duck.inside():
        assert api.build(vars={"as_of": date(2026, 3, 4), "quoted": "2027-01-01", "labels": {1: "gold"}, "tiny": 1e-7}).exit_code == 0
    assert duck.published("typed") == [(5, "2027", "gold", 1)]

    # Started from Python, dbt records its host's command line. The parse cache then tells the types.
    arguments = ["build", "--vars", TYPED, "--threads", "1"]
    plain_dbt(duck, *arguments)
    assert duck.gate("enforce", "--dry-run").code == 0

    (duck.folder / "target/partial_parse.msgpack").unlink()
    refused = duck.gate("enforce")
    assert (refused.code, "Pass --vars with as_of, quoted, labels" in refused.err) == (2, True)

    monkeypatch.setattr(sys, "argv", ["dbt", *arguments])
    plain_dbt(duck, *arguments)
    (duck.folder / "target/partial_parse.msgpack").unlink()
    assert duck.gate("enforce").code == 0
    assert duck.published("typed") == [(3, "2026", "a - b", 1)]


@pytest.fixture(scope="module")
def targets(new_workshop):
    """Published on dev and then on prod, with artifacts that follow the target and the log file turned off."""
    shop = new_workshop("duckdb")
    outputs = {name: shop.warehouse.target | {"schema": schema} for name, schema in (("dev", "laptop"), ("prod", "main_dw"))}
    shop.write("profiles.yml", {"shop": {"target": "dev", "outputs": outputs}})
    shop.settings(**{"target-path": "out/{{ env_var('SHOP_JOB', 'nightly') }}", "flags": {"log_level_file": "none"}})
    shop.table("orders", numbered(3), KEY)
    shop.on_dev = shop.text("build")
    with shop.inside():
        shop.on_prod = api.build("--target", "prod", "--vars", "{gate_start: 2026-03-02}")
    return shop


def test_a_build_names_its_target_and_goes_by_the_project_s_settings(targets):
    assert (targets.on_dev.code, targets.on_dev.out.splitlines()[-1]) == (0, "Target: dev.")
    assert (targets.on_prod.exit_code, api.as_dict(targets.on_prod)["target"]) == (0, "prod")
    assert json.loads((targets.folder / "out/nightly/run_results.json").read_text())["args"]["target"] == "prod"
    assert not (targets.folder / "logs/dbt.log").exists()


def test_only_what_judges_a_run_follows_it(targets, monkeypatch):
    assert targets.gate("enforce", "--dry-run").json["target"] == "prod"
    assert targets.gate("rollback", "orders", "--reason", "a trial").json["target"] == "dev"
    assert targets.ids("orders") == [1, 2, 3]

    monkeypatch.setenv("DBT_TARGET", "prod")
    assert targets.text("quarantine", "purge", "orders", "--where", "id = 9").out.splitlines()[-1] == "Target: prod."


def test_an_env_file_counts_where_it_does_to_dbt(targets, monkeypatch):
    from dbt.cli import main

    # So that it is taken out of the environment again, whoever sets it.
    monkeypatch.setenv("DBT_TARGET_PATH", "")
    monkeypatch.delenv("DBT_TARGET_PATH")
    targets.write(".env", "DBT_TARGET_PATH=elsewhere\n")
    reply = targets.gate("enforce", "--dry-run")
    (targets.folder / ".env").unlink()
    assert ("elsewhere/run_results.json is missing" in reply.err) == hasattr(main, "load_dotenv")
