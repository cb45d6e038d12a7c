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


def test_partitions_that_readers_would_lack_and_a_native_iceberg_catalog_are_refused(new_spark_shop):
    shop = new_spark_shop()
    shop.model("orders", sql="select 1 as id, 'a' as kind", materialized="table", publish=True, partition_by="kind")
    assert "`partition_by` cannot be set" in shop.gate("check", "--config-only").out

    shop.sql("set spark.sql.catalog.lake = org.apache.iceberg.spark.SparkCatalog")
    refused = shop.dbt("run-operation", "spark_refuse_iceberg_catalog", "--args", "{schema: lake.marts}")
    assert refused.code == 1 and "lake is a native Iceberg catalog" in refused.out
