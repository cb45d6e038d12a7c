"""The learning example gives the same decisions, counts and published rows as on PostgreSQL, and the selftest passes."""

from example_nights import play_learning, with_example

from dbt_gate.commands.demo import NIGHTS


def test_learning_plays_its_three_nights(snow, pg):
    on_snowflake, on_postgres = (play_learning(with_example(shop, "learning")) for shop in (snow, pg))

    assert [code for (code, _), *_ in on_snowflake] == [night.expected for night in NIGHTS]
    assert all(on_snowflake[-1][1:])
    for night, expected in zip(on_snowflake, on_postgres, strict=True):
        assert night == expected


def test_selftest_passes_and_leaves_nothing(snow):
    before = snow.tables()
    reply = snow.text("selftest")

    assert reply.code == 0, reply.out + reply.err
    assert snow.tables() == before
