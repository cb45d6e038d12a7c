"""Hundreds of tiny models in one product, where the cost of each is all that counts."""

import json
import sys
from datetime import date, timedelta
from itertools import count

from benchmarks import profiling
from benchmarks.contenders import insist
from benchmarks.project import DBT, DBT_GATE, GatedProject, Project
from benchmarks.report import Result, Target
from benchmarks.scenarios import Setup
from benchmarks.scenarios.adopting import GATED, GATING, PLAIN, compared
from benchmarks.scenarios.scale import PRINT_PEAK_MEMORY
from benchmarks.timing import Timing, in_turn, progress, run_command
from benchmarks.warehouse import Postgres, postgres

MODELS = 300
LOAD = "create schema raw", "create table raw.events as select id, 'name ' || id as name, 10 as amount from generate_series(1, 10) as id"
CHANGE_ONE = "update raw.events set amount = amount + 1 where id = 1"
DAYS = (str(date(2026, 3, 2) + timedelta(days)) for days in count())


def with_models(project: Project, models: int, config: dict[str, object]) -> None:
    """Every other model reads the one before it."""
    settings = {f"+{name}": value for name, value in ({"materialized": "table"} | config).items()}
    project.write("dbt_project.yml", {"name": "bench", "profile": "bench", "models": {"bench": settings}})
    for number in range(models):
        parent = f"ref('model_{number - 1}')" if number % 2 else "source('raw', 'events')"
        project.write(f"models/model_{number}.sql", f"select * from {{{{ {parent} }}}}")


def total_of(project: Project, table: str) -> int:
    return project.warehouse.run(f"select sum(amount) from {table}")[0][0]


def measure_tiny(setup: Setup) -> Result:
    with postgres() as warehouse:
        plain, gated = both(setup, warehouse, GATING)

        def plain_night() -> Timing:
            warehouse.run(CHANGE_ONE)
            return plain.build()

        def gated_night() -> Timing:
            timing = gated.night("--day", next(DAYS))
            insist("the publish", *(total_of(gated, f"{each.schema}.model_{MODELS - 1}") for each in (gated, plain)))
            return timing

        timings = in_turn({PLAIN: plain_night, GATED: gated_night}, setup.runs)
    return compared(f"{MODELS} tiny models", timings, 1.3)


def profile_tiny(setup: Setup) -> Result:
    """One night of each."""
    with postgres() as warehouse:
        plain, gated = both(setup, warehouse, GATING)
        warehouse.run(CHANGE_ONE)
        profiles = [profile_of(plain, DBT, "build"), profile_of(gated, DBT_GATE, "build", "--day", next(DAYS))]
    rows = [[part, *(f"{profile[part]:.1f}" for profile in profiles)] for part in profiles[0]]
    return Result(["Seconds in which", PLAIN, GATED], rows, [])


def profile_of(project: Project, *command: object) -> dict[str, float]:
    seconds, _ = run_command([sys.executable, profiling.__file__, *map(str, command)], project.folder)
    parts = json.loads((project.folder / profiling.REPORT).read_text())
    return parts | {"Python waits for the database, or exits": seconds - sum(parts.values())}


def measure_unflagged(setup: Setup) -> Result:
    """Plain `dbt build` with the package and its macro file, and without them. Parsing is left out."""
    with postgres() as warehouse:
        plain, installed = both(setup, warehouse, {})
        timings = in_turn({"Without the package": plain.build, "With it": installed.build}, setup.runs)
    without, with_it = (timing.work for timing in timings.values())
    rows = [[name, f"{timing.work:.1f}"] for name, timing in timings.items()]
    return Result([f"{MODELS} models without the flag", "Build (s)"], rows, [Target("With the package / without", with_it / without, 1.05)])


def both(setup: Setup, warehouse: Postgres, config: dict[str, object]) -> tuple[Project, GatedProject]:
    """Each after its first night."""
    warehouse.run(*LOAD)
    plain, gated = Project(setup.folder, warehouse, "plain"), GatedProject(setup.folder, warehouse)
    with_models(plain, MODELS, {})
    with_models(gated, MODELS, config)
    progress("  the first nights")
    plain.build()
    if config:
        gated.night("--day", next(DAYS))
    else:
        gated.build()
    return plain, gated


def measure_thousand(setup: Setup) -> Result:
    measured = {models: publish_and_roll_back(setup, models) for models in (100, 1000)}
    (small_night, _, small_peak), (large_night, _, large_peak) = measured.values()
    return Result(
        ["Models", "A night (s)", "Its rollback (s)", "Peak memory (MB)"],
        [[f"{models:,}", f"{night:.1f}", f"{rollback:.1f}", f"{peak:.0f}"] for models, (night, rollback, peak) in measured.items()],
        [
            Target("A night, 1,000 models / 100", large_night / small_night, 12),
            Target("Memory, 1,000 models / 100", large_peak / small_peak, 12),
            Target("The enforcer's peak memory in MB, at 1,000 models", large_peak, 300),
        ],
    )


def publish_and_roll_back(setup: Setup, models: int) -> tuple[float, float, float]:
    """The night is `dbt build` and then `dbt-gate enforce`, so that the memory is the enforcer's own."""
    with postgres() as warehouse:
        warehouse.run(*LOAD)
        project, last = GatedProject(setup.folder, warehouse), f"gated.model_{models - 1}"
        with_models(project, models, GATING)
        progress(f"  {models:,} models")
        project.night()
        before = total_of(project, last)

        warehouse.run(CHANGE_ONE)
        building = project.build().total
        enforcing, output = run_command([sys.executable, "-c", PRINT_PEAK_MEMORY, DBT_GATE, "enforce"], project.folder)
        insist("the publish", total_of(project, last), before + 1)
        rollback = project.gate("rollback", "shop", "--reason", "benchmark")
        insist("the rollback", total_of(project, last), before)
    return building + enforcing, rollback, int(output.splitlines()[-1]) / 1e6
