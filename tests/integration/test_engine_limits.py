"""What an engine cannot do is refused, with the cause."""

import pytest
from workshop import TUE, numbered

PROFILES = {
    "DuckLake": [{"path": "ducklake:shop.ducklake"}, {"attach": [{"path": "lake.duckdb", "alias": "other", "is_ducklake": True}]}],
    "MotherDuck": [{"path": "md:shop"}, {"attach": [{"path": "md:other"}]}],
}


@pytest.mark.parametrize(("service", "profile"), [(service, each) for service, profiles in PROFILES.items() for each in profiles])
def test_the_config_alone_shows_that_a_service_of_duckdbs_cannot_be_gated(duck, service, profile):
    """`check --config-only` connects to nothing."""
    duck.table("orders", numbered(1), **({"database": "other"} if "attach" in profile else {}))
    duck.profile(**profile)
    reply = duck.gate("check", "--config-only")
    assert reply.code == 1 and service in reply.json["mistakes"][0]


def test_nothing_is_built_in_a_ducklake(duck):
    duck.table("orders", numbered(1))
    duck.profile(is_ducklake=True)
    assert "DuckLake has no" in duck.night().out
    assert not [table for table in duck.tables() if "orders" in table and table != "raw.orders"]


def test_a_replicated_table_with_a_generated_column(pg):
    pg.table("orders", numbered(2), publish={"mode": "merge", "key": ["id"]})
    assert pg.night().code == 0
    pg.sql("alter table main_dw_curated.orders add column doubled int generated always as (amount * 2) stored")
    pg.sql("create publication mirror for table main_dw_curated.orders; update raw.orders set amount = 11")
    verdict = pg.night(TUE)["orders"]

    if int(pg.sql("show server_version_num")[0][0]) >= 180000:
        assert verdict.decision == "hold" and "`publish_generated_columns = stored`" in verdict["message"]
        pg.sql("alter publication mirror set (publish_generated_columns = stored)")
        verdict = pg.night(TUE)["orders"]
    assert (verdict.decision, pg.published("orders", "doubled")) == ("publish", [(22,), (22,)])
