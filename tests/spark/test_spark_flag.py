"""On Spark too, readers get the rows and columns that plain dbt builds."""

from flagged import CASES, PAST_MARK, play_night, write_cases
from twins import Twins

PARQUET = {"file_format": "parquet"}
OWN_CASES = {
    "by_key": (PAST_MARK, "incremental", PARQUET),
    "partitions": (PAST_MARK, "incremental", PARQUET | {"incremental_strategy": "insert_overwrite", "partition_by": "kind"}),
}


def test_readers_get_what_plain_dbt_builds(new_spark_shop):
    twins = Twins(new_spark_shop())
    write_cases(twins, OWN_CASES | {name: CASES[name] for name in ("mid_list", "a_view")})
    for night in (0, 1):
        play_night(twins, night)

    before = twins.relations()
    assert twins.shop.gate("leave", "--yes").code == 0
    assert twins.relations() == before and not [table for table in twins.shop.tables() if "gate" in table]
