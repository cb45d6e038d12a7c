"""Ten times the rows: the build's time, and the enforcer's memory while it publishes them."""

import sys
from statistics import median

from benchmarks import contenders
from benchmarks.batch import Batch
from benchmarks.project import DBT_GATE, GatedProject
from benchmarks.report import Result, Target
from benchmarks.scenarios import Setup
from benchmarks.timing import progress, run_command
from benchmarks.warehouse import postgres

# A child's peak counts the memory of the process that started it, so a small process starts it.
PRINT_PEAK_MEMORY = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024))
"""


def measure(setup: Setup) -> Result:
    measured = {rows: build_and_publish(setup, rows) for rows in (setup.rows, 10 * setup.rows)}
    (small_build, _, small_peak), (large_build, _, large_peak) = measured.values()
    return Result(
        ["Rows", "Build, work (s)", "Enforce and publish, once (s)", "Enforcer's peak memory (MB)"],
        [[f"{rows:,}", f"{build:.1f}", f"{publish:.1f}", f"{peak:.0f}"] for rows, (build, publish, peak) in measured.items()],
        [
            Target("Build, ten times the rows / the usual batch", large_build / small_build, 12),
            Target("Enforcer's peak memory in MB", max(small_peak, large_peak), 250),
        ],
    )


def build_and_publish(setup: Setup, rows: int) -> tuple[float, float, float]:
    with postgres() as warehouse:
        progress(f"  generating {rows:,} rows")
        expected = Batch(rows).load(warehouse)
        project = GatedProject(setup.folder, warehouse)
        project.add_model()
        build_and_clear = contenders.gated(project, expected)
        # The last build stays, to be published, and its counts are checked there.
        builds = [*(build_and_clear() for _ in range(setup.runs - 1)), project.build()]
        work = median(build.work for build in builds)
        progress(f"  built in {work:.1f} s; publishing {rows:,} rows")
        seconds, output = run_command([sys.executable, "-c", PRINT_PEAK_MEMORY, DBT_GATE, "enforce"], project.folder)
        contenders.insist("the publish", warehouse.run("select count(*) from gated_curated.accepted")[0][0], expected.accepted)
    return work, seconds, int(output.splitlines()[-1]) / 1e6
