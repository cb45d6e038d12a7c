"""The learning example and the selftest, built by dbt 2."""

from test_examples import example, play_learning  # noqa: F401
from test_selftest import causes


def test_learning_has_the_counts_and_decisions_that_it_has_on_postgres(example):  # noqa: F811
    play_learning(example("learning", "duckdb"))


def test_the_selftest_passes(duck, dbt2, monkeypatch):
    monkeypatch.delenv("DBT_GATE_DBT")
    reply = duck.gate("selftest", "--dbt", dbt2)
    assert (reply.code, causes(reply)) == (0, {})
