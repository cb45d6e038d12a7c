"""examples/orchestration/dagster_assets.py, run by Dagster."""

import runpy

import dagster as dg
import pytest
from chain import EXAMPLES, readers_have, write_chain
from dagster_dbt import DbtCliResource
from packaging.version import Version


@pytest.fixture
def materialize(duck, monkeypatch):
    """Gives whether the run succeeded, the assets that it materialized, its checks, and why it failed."""
    # `dbt --version` would ask a registry for the newest release.
    monkeypatch.setattr(DbtCliResource, "_cli_version", Version("1.12.0"))
    monkeypatch.setenv("DBT_GATE_PROJECT", str(duck.folder))
    write_chain(duck)
    assert duck.dbt("parse").code == 0
    monkeypatch.setattr(dg.RetryPolicy, "calculate_delay", lambda *_: 0)
    example = runpy.run_path(str(EXAMPLES / "dagster_assets.py"))

    def run(*names):
        selection = [key for key in example["models"].keys if key.path[-1] in names] or None
        result = dg.materialize([example["models"]], resources=example["defs"].resources, selection=selection, raise_on_error=False)
        assets = sorted(event.asset_key.path[-1] for event in result.get_asset_materialization_events())
        checks = {(check.asset_key.path[-1], check.check_name): check for check in result.get_asset_check_evaluations()}
        assert not [event for event in result.all_events if event.is_step_up_for_retry]
        failures = [event.step_failure_data.error.message for event in result.get_step_failure_events()]
        print(f"materialized: {assets}, checks: { {name: check.passed for name, check in checks.items()} }, failures: {failures}")
        return result.success, assets, checks, "".join(failures)

    return run


def test_an_asset_is_materialized_once_readers_have_it(duck, materialize):
    succeeded, assets, checks, _ = materialize()
    assert (succeeded, assets) == (True, ["board", "orders", "revenue", "staged"])
    assert all(check.passed for check in checks.values())
    assert {("orders", "dbt_gate"), ("revenue", "dbt_gate"), ("board", "not_null_board_amount")} <= checks.keys()
    assert checks["orders", "dbt_gate"].metadata["counts"].value["orders"]["accepted"] == 2
    assert readers_have(duck) == ([1, 2], [(20,)], [(20,)])

    duck.sql("insert into raw.orders values (3, -5)")
    succeeded, assets, checks, failure = materialize()
    assert (succeeded, assets) == (False, ["staged"])
    verdict = checks["revenue", "dbt_gate"]
    assert (verdict.passed, verdict.metadata["decision"].value) == (False, "hold")
    assert verdict.metadata["next_step"].value and "positive" in failure
    assert readers_have(duck) == ([1, 2], [(20,)], [(20,)])

    duck.sql("update raw.orders set amount = 5 where id = 3")
    assert materialize("board")[:2] == (True, ["board"])
    succeeded, assets, _, failure = materialize("orders")
    assert (succeeded, assets) == (False, []) and "Materialize these with it: curated/revenue" in failure
    assert materialize("orders", "revenue")[:2] == (True, ["orders", "revenue"])
    assert readers_have(duck) == ([1, 2, 3], [(25,)], [(20,)])
