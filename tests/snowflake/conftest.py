"""One emulator for the whole run. Each project gets a database of its own in it."""

import os

import pytest

# Before anything imports Snowflake's driver, which would otherwise ask cloud metadata addresses where it runs.
os.environ["SNOWFLAKE_DISABLE_PLATFORM_DETECTION"] = "true"

from snowflake_workshop import SnowflakeWorkshop, started_emulator


@pytest.fixture(scope="session")
def emulator(tmp_path_factory):
    with started_emulator(tmp_path_factory.mktemp("emulator") / "statements.jsonl") as started:
        yield started


@pytest.fixture(scope="session")
def new_snowflake_shop(emulator, tmp_path_factory):
    return lambda: SnowflakeWorkshop(tmp_path_factory.mktemp("project"), emulator)


@pytest.fixture
def snow(new_snowflake_shop):
    return new_snowflake_shop()


@pytest.fixture(autouse=True)
def only_what_snowflake_allows(emulator):
    """Of every statement in every test. The product takes some errors in its stride, so a refusal alone would not show."""
    yield
    statements = emulator.new_statements()
    assert [(each["faults"], each["sql"]) for each in statements if each["faults"]] == []
    within = ("select", "with", "insert", "update", "delete", "merge", "commit", "rollback")
    assert [each["sql"] for each in statements if each["in_transaction"] and each["verb"] not in within] == []
