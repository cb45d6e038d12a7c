import gc
import os
import shutil
from collections import Counter
from pathlib import Path

import pytest

pytest.register_assert_rewrite("workshop", "upgrade", "flagged")

from postgres_server import NO_SERVER, find_pg_ctl, postgres_server  # noqa: E402

UNIT = Path(__file__).parent / "unit"

os.environ.update(DO_NOT_TRACK="1", DBT_SEND_ANONYMOUS_USAGE_STATS="false", DAGSTER_DISABLE_TELEMETRY="1", DBT_GATE_DEBUG="1")
# dbt makes many lasting objects, and searching them for garbage is a fifth of its time.
gc.set_threshold(100_000)
# A test run must not page anyone, or write to the outputs of the job that it runs in.
for name in [name for name in os.environ if name.startswith(("GITHUB_", "DBT_GATE_ALERT_URLS"))]:
    del os.environ[name]


def pytest_configure():
    if os.environ.get("REQUIRE_POSTGRES") and not find_pg_ctl():
        raise pytest.UsageError(NO_SERVER)


def pytest_collection_finish(session):
    """The unit tests alone never import dbt."""
    if any(UNIT not in item.path.parents for item in session.items):
        from quicker_dbt import make_dbt_quicker

        make_dbt_quicker()


def pytest_terminal_summary(terminalreporter):
    reasons = Counter(report.longrepr[2].removeprefix("Skipped: ") for report in terminalreporter.stats.get("skipped", ()))
    for reason, count in reasons.most_common():
        terminalreporter.write_line(f"Skipped {count}: {reason}", yellow=True)


@pytest.fixture(scope="session")
def postgres_port():
    if not find_pg_ctl():
        pytest.skip(NO_SERVER)
    with postgres_server() as port:
        yield port


@pytest.fixture(scope="session")
def new_workshop(request, tmp_path_factory):
    from workshop import DuckDB, Postgres, Workshop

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


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium")):
        pytest.skip("there is no chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)
