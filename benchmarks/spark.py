"""Time dbt_gate beside the hand-built split, on a local Spark cluster of two executors. docs/engines.md has the method."""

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
from benchmarks.project import GatedProject, Project
from benchmarks.report import Result, Target
from benchmarks.timing import NO_TELEMETRY, Timing, in_turn, progress
from dbt_gate.cli import main as dbt_gate

WARM_UP_ROWS = 200_000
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
    def timed(project: Project, accepted: str, quarantine: str) -> Timing:
        spark.clear(project.schema, f"{project.schema}_gate", f"{project.schema}_curated")
        timing = build(project)
        check_split(spark, accepted, quarantine, expected)
        return timing

    return {
        "hand-built": lambda: timed(by_hand, "hand_built.accepted", "hand_built.quarantine"),
        "dbt_gate": lambda: timed(gated, "gated_gate.accepted__batch", "gated_gate.accepted__quarantine"),
    }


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


def measure(folder: Path, runs_by_size: dict[int, int]) -> Result:
    with cluster(folder) as spark:
        by_hand, gated = Project(folder, spark, "hand_built"), GatedProject(folder, spark)
        shutil.copytree(HERE / "hand_built", by_hand.folder, dirs_exist_ok=True)
        gated.add_model()
        progress("warming up")
        in_turn(contenders(spark, by_hand, gated, load(spark, WARM_UP_ROWS)), 1)

        rows, targets, seconds = [], [], []
        for size, runs in runs_by_size.items():
            progress(f"{size:,} rows")
            expected = load(spark, size)
            theirs, ours = (timing.work for timing in in_turn(contenders(spark, by_hand, gated, expected), runs).values())
            published = publish(spark, gated, expected)
            rows.append([f"{size:,}", f"{theirs:.1f}", f"{ours:.1f}", f"{published:.1f}", f"{peak_megabytes():.0f}"])
            progress(f"  {rows[-1]}")
            targets.append(Target(f"dbt_gate / hand-built, {size:,} rows", ours / theirs, 0.7))
            seconds.append(ours)
    header = ["Rows", "Hand-built (s)", "dbt_gate (s)", "Enforce and publish (s)", "Python's peak memory (MB)"]
    return Result(header, rows, [*targets, Target("dbt_gate, ten times the rows / the usual batch", seconds[1] / seconds[0], 12)])


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.spark", description=__doc__)
    parser.add_argument("--rows", type=int, default=5_000_000, help="the usual batch; ten times as many are timed too, once")
    parser.add_argument("--runs", type=int, default=3, help="how many runs give the usual batch's median")
    given = parser.parse_args()
    if given.rows < 10_000 or given.runs < 1:
        parser.error("--rows is at least 10000, and --runs at least 1")
    os.environ.update(NO_TELEMETRY)
    with tempfile.TemporaryDirectory(prefix="dbt-gate-bench-") as folder:
        print(measure(Path(folder), {given.rows: given.runs, 10 * given.rows: 1}).markdown())


if __name__ == "__main__":
    main()
