"""`dbt_gate.api`, called from outside the project's folder as an orchestrator would."""

import subprocess
import sys
from datetime import datetime

import pytest
from workshop import DAILY, KEY, MON, in_window, numbered

import dbt_gate
from dbt_gate.api import Decision, as_dict, build, enforce


def test_build_and_enforce_return_the_verdicts(duck, capsys):
    duck.table("orders", numbered(3, day=MON), KEY, sql=in_window("orders"), publish=DAILY)
    duck.table("clashing", numbered(1, 1) + numbered(1, amount=2), KEY)
    where = {"project_dir": duck.folder, "profiles_dir": str(duck.folder)}

    tried = build("--threads", "1", day=datetime(2026, 3, 2, 5), dry_run=True, **where)
    assert [(each.product, each.decision) for each in tried.verdicts] == [("clashing", Decision.hold), ("orders", Decision.publish)]
    assert (tried.exit_code, tried.publish, duck.ids("orders")) == (1, False, [])

    assert not enforce(products="orders", **where).publish
    duck.dbt("build")
    outcome = enforce(products="orders", **where)
    assert isinstance(outcome, dbt_gate.Outcome)
    assert (outcome.publish, duck.ids("orders")) == (True, [1, 2, 3])
    assert as_dict(outcome)["products"][0]["message"] == "2026-03-02 is published."
    assert capsys.readouterr().out == ""


def test_a_process_that_lives_long_gathers_no_adapter_flags(duck):
    """Each one in this list makes every later dbt command slower."""
    from dbt.adapters.base.impl import DEFAULT_BASE_BEHAVIOR_FLAGS

    duck.table("orders", numbered(1))
    assert build(project_dir=duck.folder, profiles_dir=duck.folder).publish
    names = [flag["name"] for flag in DEFAULT_BASE_BEHAVIOR_FLAGS]
    assert names and len(names) == len(set(names))


def test_an_error_is_an_undecided_outcome(tmp_path):
    for outcome in (build(project_dir=tmp_path), enforce(project_dir=tmp_path)):
        assert (outcome.exit_code, outcome.publish) == (2, False)
        assert "no dbt_project.yml" in outcome.error


def test_a_wrong_call_raises_before_anything_runs():
    with pytest.raises(TypeError, match="Unknown option dryrun"):
        enforce(dryrun=True)
    with pytest.raises(ValueError, match="a `reason`"):
        enforce(allow=["shrink"], products=["orders"])


def test_heavy_libraries_are_imported_only_when_used():
    script = """
import sys, dbt_gate
assert not hasattr(dbt_gate, "plugins") and not [name for name in sys.modules if name.startswith("dbt_gate.")]
import dbt_gate.api, dbt_gate.cli.build
assert not {"apprise", "open_data_contract_standard", "dbt"} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", script], check=True)
