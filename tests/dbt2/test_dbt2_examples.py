"""The examples, the manual's YAML and the selftest, read and built by dbt 2."""

import pytest
from test_docs import test_every_model_in_the_manual_has_valid_gate_config  # noqa: F401
from test_examples import example, play_learning  # noqa: F401
from test_selftest import causes


def test_learning_has_the_counts_and_decisions_that_it_has_on_postgres(example):  # noqa: F811
    play_learning(example("learning", "duckdb"))


@pytest.mark.parametrize("name", ["change_feed", "online_retail", "related_tables"])
def test_the_other_examples_parse_without_a_warning(example, name):  # noqa: F811
    reply = example(name, "duckdb").dbt("parse", "--warn-error")
    assert reply.code == 0, reply.out


def test_the_selftest_passes(duck, dbt2, monkeypatch):
    monkeypatch.delenv("DBT_GATE_DBT")
    reply = duck.gate("selftest", "--dbt", dbt2)
    assert (reply.code, causes(reply)) == (0, {})
