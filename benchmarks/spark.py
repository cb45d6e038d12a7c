"""Time dbt_gate beside the hand-built split, on a local Spark cluster of two executors. docs/performance.md has the method."""

import argparse
import io
import json
import os
import resource
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Any

from benchmarks.batch import Counts
from benchmarks.contenders import HERE, check_split, insist
from benchmarks.project import ALL_EVENTS, GatedProject, Project
from benchmarks.report import Result, Target, show
from benchmarks.scenarios.night import FIRST, HAND_BUILT, LATER, result_of
from benchmarks.timing import NO_TELEMETRY, Timing, in_turn, progress
from dbt_gate.cli import main as dbt_gate

WARM_UP_ROWS = 200_000
SOME_CHANGED = """
select event_id, if(learner_id % 100 = 1, -learner_id, learner_id) as learner_id, lesson_id, event_type, attempt_number, event_time
from {{ source('raw', 'events') }}
"""
Contenders = dict[str, Callable[[], Timing]]


class Cluster:
    def __init__(self, session: Any) -> None:
        self.session = session
        self.profile = {"type": "spark", "method": "session", "host": "unused"}

    def run(self, *statements: str) -> list[tuple[Any, ...]]:
        return [[tuple(row) for row in self.session.sql(statement).collect()] for statement in statements][-1]

    def clear(self, *schemas: str) -> None:
        self.run(*(f"drop schema if exists {schema} cascade" for schema in schemas))


@contextmanager
def cluster(folder: Path) -> Iterator[Cluster]:
    """A master, and two workers with an executor process each, on loopback. Spark's defaults, but for sizes that suit two cores."""
    import pyspark

    # Workers write under SPARK_HOME, which would be the installed package.
    home = folder / "home"
    home.mkdir()
    for name in ("bin", "jars", "python"):
        (home / name).symlink_to(Path(pyspark.__file__).with_name(name))
    os.environ.update(SPARK_HOME=str(home), SPARK_LOCAL_IP="127.0.0.1", SPARK_SCALA_VERSION="2.13", SPARK_LOCAL_DIRS=str(folder))
    settings = {
        "spark.master": "local-cluster[2,1,4096]",
        "spark.executor.memory": "4g",
        "spark.driver.memory": "2g",
        "spark.sql.shuffle.partitions": "16",
        "spark.sql.session.timeZone": "UTC",
        "spark.sql.warehouse.dir": str(folder / "warehouse"),
        "spark.hadoop.javax.jdo.option.ConnectionURL": "jdbc:derby:memory:metastore;create=true",
        "spark.driver.extraJavaOptions": f"-Dderby.system.home={folder}",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.log.level": "FATAL",
    }
    with pyspark.sql.SparkSession.builder.config(map=settings).enableHiveSupport().getOrCreate() as session:
        yield Cluster(session)


def load(spark: Cluster, events: int) -> Counts:
    """The batch of batch.py, in Spark's SQL."""
    deliveries = f"(select id as n from range(1, {events} + 1) union all select id from range(3, {events} + 1, 1000)) as deliveries"
    unknown_lesson, bad_attempt = "n % 200 = 0", "n % 1000 = 501"
    spark.clear("raw")
    spark.run(
        "create schema raw",
        "create table raw.lesson_pointer as select 'v2' as version",
        "create table raw.lessons as select 'les_' || id as lesson_id, explode(array('v1', 'v2')) as version from range(1, 5001)",
        f"""
        create table raw.events as
        select
            'evt_' || md5(cast(n as string)) as event_id,
            n * 48271 % 999983 as learner_id,
            case when {unknown_lesson} then 'old_' || n % 11 else 'les_' || (n % 5000 + 1) end as lesson_id,
            case when n % 4 = 2 then 'completed' else 'checkpoint' end as event_type,
            cast(case when {bad_attempt} then 0 else n % 3 + 1 end as integer) as attempt_number,
            timestamp_seconds(1772409600 + n % 86400) as event_time
        from {deliveries}
        """,
    )
    [(bad, delivered)] = spark.run(f"select count_if({unknown_lesson} or {bad_attempt}), count(*) from {deliveries}")
    # No retry is of a bad event.
    return Counts(accepted=events - bad, quarantined=bad, duplicate=delivered - events)


def build(project: Project) -> Timing:
    """In this process, so that every run has the one warm cluster."""
    from dbt.cli.main import dbtRunner

    started = time.perf_counter()
    done = dbtRunner().invoke(["build", "--quiet", "--project-dir", str(project.folder), "--profiles-dir", str(project.folder)])
    if not done.success:
        raise SystemExit(f"dbt build failed: {done.exception or 'see above'}")
    return Timing(time.perf_counter() - started, done.result.elapsed_time)


def contenders(spark: Cluster, by_hand: Project, gated: GatedProject, expected: Counts) -> Contenders:
    def hand_built() -> Timing:
        spark.clear(by_hand.schema)
        timing = build(by_hand)
        check_split(spark, "hand_built.accepted", "hand_built.quarantine", expected)
        return timing

    def night(sql: str) -> Timing:
        gated.add_model(sql=sql)
        built = build(gated)
        check_split(spark, "gated_gate.accepted__batch", "gated_gate.accepted__quarantine", expected)
        seconds = publish(spark, gated, expected)
        return Timing(built.total + seconds, built.work, seconds)

    def first_night() -> Timing:
        spark.clear(*gated.schemas)
        return night(ALL_EVENTS)

    return {FIRST: first_night, LATER: lambda: night(SOME_CHANGED), HAND_BUILT: hand_built}


def publish(spark: Cluster, project: GatedProject, expected: Counts) -> float:
    started = time.perf_counter()
    with redirect_stdout(io.StringIO()) as out:
        dbt_gate(["enforce", "--project-dir", str(project.folder), "--profiles-dir", str(project.folder), "--format", "json"])
    seconds = time.perf_counter() - started
    insist("the verdict", [product["decision"] for product in json.loads(out.getvalue())["products"]], ["publish"])
    insist("the publish", spark.run("select count(*) from gated_curated.accepted")[0][0], expected.accepted)
    return seconds


def peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6


def measure(folder: Path, rows: int, runs: int) -> Result:
    with cluster(folder) as spark:
        by_hand, gated = Project(folder, spark, "hand_built"), GatedProject(folder, spark)
        shutil.copytree(HERE / "hand_built", by_hand.folder, dirs_exist_ok=True)
        progress("warming up")
        in_turn(contenders(spark, by_hand, gated, load(spark, WARM_UP_ROWS)), 1)
        timings = in_turn(contenders(spark, by_hand, gated, load(spark, rows)), runs)
    targets = [Target(f"{name}, publish / build", timings[name].publish / timings[name].work, 1) for name in (FIRST, LATER)]
    targets.append(Target("The build alone / hand-built", timings[FIRST].work / timings[HAND_BUILT].work, 0.7))
    return result_of(timings, [*targets, Target("Python's peak memory in MB", peak_megabytes(), 250)])


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.spark", description=__doc__)
    parser.add_argument("--rows", type=int, default=5_000_000, help="the size of the batch")
    parser.add_argument("--runs", type=int, default=3, help="how many runs give a median")
    parser.add_argument("--record", action="store_true", help="write the figures into docs/")
    given = parser.parse_args()
    if given.rows < 10_000 or given.runs < 1:
        parser.error("--rows is at least 10000, and --runs at least 1")
    os.environ.update(NO_TELEMETRY)
    with tempfile.TemporaryDirectory(prefix="dbt-gate-bench-") as folder:
        show("spark", measure(Path(folder), given.rows, given.runs), given.record)


if __name__ == "__main__":
    main()
