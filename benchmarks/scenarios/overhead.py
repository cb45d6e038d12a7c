"""The cost that does not depend on the rows: deciding, and a large project."""

from benchmarks.batch import Batch
from benchmarks.project import ALL_EVENTS, GatedProject
from benchmarks.report import Result, Target
from benchmarks.scenarios import Setup
from benchmarks.timing import Timing, in_turn, progress
from benchmarks.warehouse import Postgres, clear, postgres

NO_OP, DECIDE = "`dbt run-operation`, of an empty macro", "`dbt-gate enforce --dry-run`"


def measure_deciding(setup: Setup) -> Result:
    with postgres() as warehouse:
        Batch(setup.rows // 250).load(warehouse)
        project = GatedProject(setup.folder, warehouse)
        project.add_model()
        project.write("macros/nothing.sql", "{% macro nothing() %}{% endmacro %}")
        project.build()
        # A folder of its own, or it would overwrite the results that are being decided.
        no_op = ("run-operation", "nothing", "--target-path", "no_op")
        project.dbt(*no_op)
        timings = in_turn({NO_OP: lambda: whole(project.dbt(*no_op)), DECIDE: lambda: whole(project.enforce("--dry-run"))}, setup.runs)
    return Result(
        ["Command", "Start to exit (s)"],
        [[name, f"{timing.total:.2f}"] for name, timing in timings.items()],
        [Target("Deciding / doing nothing", timings[DECIDE].total / timings[NO_OP].total, 1)],
    )


def whole(seconds: float) -> Timing:
    return Timing(seconds, seconds)


def measure_project(setup: Setup) -> Result:
    with postgres() as warehouse:
        Batch(1000).load(warehouse)
        measured = {models: build_and_enforce(setup, warehouse, models) for models in (500, 2000)}
    (small_build, small_enforce), (large_build, large_enforce) = measured.values()
    return Result(
        ["Models", "Gated", "Build, work (s)", "Build, start-up (s)", "Enforce and publish (s)"],
        [
            [f"{models:,}", str(models // 10), f"{build.work:.1f}", f"{build.start_up:.1f}", f"{enforce.total:.1f}"]
            for models, (build, enforce) in measured.items()
        ],
        # Linear growth gives 1, and a walk of the graph for each model tends to 4.
        [
            Target("Build, for each gated model, large / small", large_build.work / small_build.work / 4, 1.2),
            Target("Enforce, for each gated model, large / small", large_enforce.total / small_enforce.total / 4, 1.2),
        ],
    )


def build_and_enforce(setup: Setup, warehouse: Postgres, models: int) -> tuple[Timing, Timing]:
    """Every tenth model is gated and is a product. The others fill the graph, and are not built."""
    project = GatedProject(setup.folder, warehouse)
    for n in range(models):
        if n % 10 == 0:
            project.add_model(f"model_{n}", ALL_EVENTS)
        else:
            project.write(f"models/model_{n}.sql", f"select * from {{{{ ref('model_{n - 1}') }}}}")
    progress(f"  parsing {models:,} models")
    project.dbt("parse")

    def build() -> Timing:
        clear(warehouse, *project.schemas)
        return project.build("--select", "config.materialized:gated")

    [built] = in_turn({f"building {models // 10} gated models": build}, setup.runs).values()
    return built, whole(project.enforce())
