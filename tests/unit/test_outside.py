"""Naming an outside dbt, and reading what dbt 2 says."""

import pytest

from dbt_gate.dbt.artifacts import refusals_in
from dbt_gate.dbt.outside import executable
from dbt_gate.errors import GateError


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/dbt2").touch(mode=0o755)
    (tmp_path / "notes").touch()
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.delenv("DBT_GATE_DBT", raising=False)
    return tmp_path


def test_it_is_a_path_a_command_or_the_variable(folder, monkeypatch):
    assert [executable(given) for given in (None, "bin/dbt2", "dbt2")] == [None, str(folder / "bin/dbt2"), "dbt2"]
    monkeypatch.setenv("DBT_GATE_DBT", "dbt2")
    assert (executable(None), executable("bin/dbt2")) == ("dbt2", str(folder / "bin/dbt2"))


@pytest.mark.parametrize(("given", "fault"), [("bin", "is a folder"), ("./notes", "cannot be run"), ("dbt3", "was not found")])
def test_a_wrong_one_is_refused_with_the_cause(folder, given, fault):
    with pytest.raises(GateError, match=f"--dbt must name dbt's executable.*`{given}` {fault}"):
        executable(given)


IN_A_BUILD = "Error executing materialization macro 'x' for model model.shop.a: Failed to eval the compiled Jinja expression "
REFUSED = "invalid operation: Compilation Error for model.shop.a from models/a.sql: dbt_gate: One.\ndbt_gate: Two.\n(in a:1)\n(in b:1)"


@pytest.mark.parametrize(
    ("error", "shown"),
    [
        (IN_A_BUILD + REFUSED, ("One.", "Two.")),
        ("Failed to render SQL " + REFUSED, ("One.", "Two.")),
        ("Failed to render SQL invalid operation: dbt_gate: A bad var.\n(in a.sql:1:9)", ("A bad var.",)),
        ("Database Error in model a (a.sql)\n  Conversion Error: Could not convert 'invalid operation: dbt_gate: a value'", ()),
    ],
)
def test_only_the_packages_own_words_are_shown(error, shown):
    assert refusals_in(error) == shown
