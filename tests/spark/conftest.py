"""One Spark for the whole run: dbt-spark's method `session` takes whichever this process has."""

import os
import time

import pytest
from spark_workshop import SparkWorkshop

# Neither Python nor Spark is in UTC, and they are not in one zone, so that a time that is read wrongly shows.
os.environ.update(SPARK_LOCAL_IP="127.0.0.1", TZ="America/Los_Angeles")
time.tzset()
QUICK_START = "-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=400m -XX:+UseSerialGC"


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    from pyspark.sql import SparkSession

    folder = tmp_path_factory.mktemp("spark")
    settings = {
        "spark.master": "local[2]",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.log.level": "OFF",
        "spark.sql.warehouse.dir": str(folder / "warehouse"),
        "spark.hadoop.javax.jdo.option.ConnectionURL": "jdbc:derby:memory:metastore;create=true",
        "spark.sql.session.timeZone": "Asia/Kolkata",
        # The tables are tiny, so the time goes into planning and compiling. These spare most of the second.
        "spark.driver.memory": "2g",
        "spark.driver.extraJavaOptions": f"-Dderby.system.home={folder} {QUICK_START}",
        "spark.sql.shuffle.partitions": "2",
        "spark.sql.codegen.wholeStage": "false",
        "spark.sql.artifact.isolation.enabled": "false",
    }
    return SparkSession.getActiveSession() or SparkSession.builder.config(map=settings).enableHiveSupport().getOrCreate()


@pytest.fixture(scope="session")
def new_spark_shop(spark, tmp_path_factory):
    """A new project, on a Spark that is emptied for it."""
    return lambda: SparkWorkshop(tmp_path_factory.mktemp("project"), spark)
