import pytest
from workshop import ROOT

DBT_2 = ROOT / ".venv-dbt2/dbt"


@pytest.fixture(scope="module", autouse=True)
def dbt2():
    """It is then what dbt-gate and `Workshop.dbt` run."""
    assert DBT_2.is_file(), "dbt 2 is not installed. Run these tests with `make test-dbt2`."
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DBT_GATE_DBT", str(DBT_2))
        yield str(DBT_2)


@pytest.fixture(scope="module")
def engine():
    """dbt 2 does not have PostgreSQL."""
    return "duckdb"
