import gc
import os
from pathlib import Path

import pytest
from dbt_common.tests import enable_test_caching

pytest.register_assert_rewrite("workshop")

from postgres_server import find_pg_ctl, postgres_server  # noqa: E402
from workshop import DuckDB, Postgres, Workshop  # noqa: E402

os.environ.update(DO_NOT_TRACK="1", DBT_SEND_ANONYMOUS_USAGE_STATS="false", DBT_GATE_DEBUG="1")
# dbt makes many lasting objects, and searching them for garbage is a fifth of its time.
gc.set_threshold(100_000)
# dbt then parses each macro once for the whole process.
enable_test_caching()
# A test run must not page anyone, or write to the outputs of the job that it runs in.
for name in [name for name in os.environ if name.startswith(("GITHUB_", "DBT_GATE_ALERT_URLS"))]:
    del os.environ[name]


def pytest_configure():
    """Say how to install a missing server once, before any test runs."""
    find_pg_ctl()


@pytest.fixture(scope="session")
def postgres_port():
    with postgres_server() as port:
        yield port


@pytest.fixture(scope="session")
def new_workshop(request, tmp_path_factory):
    def new(engine):
        folder = tmp_path_factory.mktemp(engine)
        return Workshop(folder, DuckDB(folder) if engine == "duckdb" else Postgres(request.getfixturevalue("postgres_port")))

    return new


@pytest.fixture(scope="module", params=["duckdb", "postgres"])
def engine(request):
    return request.param


@pytest.fixture
def shop(new_workshop, engine):
    """A new project, on each engine."""
    return new_workshop(engine)


@pytest.fixture
def pg(new_workshop):
    return new_workshop("postgres")


@pytest.fixture
def duck(new_workshop):
    return new_workshop("duckdb")


@pytest.fixture(scope="session")
def dbt_utils_if_any():
    path = os.environ.get("DBT_UTILS_PATH")
    return Path(path).resolve() if path else None


@pytest.fixture(scope="session")
def dbt_utils(dbt_utils_if_any):
    return dbt_utils_if_any or pytest.skip("DBT_UTILS_PATH does not name a copy of the dbt-utils repository")
