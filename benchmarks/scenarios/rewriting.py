"""What changing a published table costs afterwards: the room that it takes, and going back."""

from benchmarks.batch import Batch
from benchmarks.contenders import insist
from benchmarks.project import GatedProject
from benchmarks.report import Result, Target
from benchmarks.scenarios import Setup
from benchmarks.timing import Timing, in_turn, progress
from benchmarks.warehouse import Postgres, postgres

NIGHTS = 30
STAMPED = "select *, current_timestamp as built_at from {{ source('raw', 'events') }}"
SIZES = """
select
    pg_total_relation_size('gated_curated.accepted'),
    (select sum(pg_total_relation_size(relid)) from pg_stat_user_tables where schemaname = 'gated_gate')
"""
CHANGED_ROWS = 10_000
CHANGED = f"""
select event_id, -learner_id as learner_id, lesson_id, event_type, attempt_number, event_time
from {{{{ source('raw', 'events') }}}}
where event_id in (select 'evt_' || md5(cast(n as text)) from generate_series(1, {CHANGED_ROWS}) as n)
"""


def measure_growth(setup: Setup) -> Result:
    """Every row changes every night. The nights follow each other at once, so autovacuum comes less often than they do."""
    with postgres() as warehouse:
        Batch(setup.rows // 50).load(warehouse)
        project, sizes = GatedProject(setup.folder, warehouse), {}
        project.add_model(sql=STAMPED)
        for night in range(1, NIGHTS + 1):
            seconds = project.night().total
            sizes[night] = [float(size) / 1e6 for size in warehouse.run(SIZES)[0]]
            progress(f"  night {night}: {seconds:.1f} s, {sizes[night]} MB")
    rows = [[str(night), *(f"{size:.0f}" for size in sizes[night])] for night in (1, 2, 10, 20, NIGHTS)]
    targets = [Target(f"Both, night {NIGHTS} / night 10", sum(sizes[NIGHTS]) / sum(sizes[10]), 1.1)]
    return Result(["After night", "The table and its index (MB)", "The gate schema (MB)"], rows, targets)


def measure_rollback(setup: Setup) -> Result:
    """The same merge is taken back from a table, and from one that is 100 times as long."""
    timings = {}
    for rows in (setup.rows // 100, setup.rows):
        with postgres() as warehouse:
            timings[rows] = _roll_back(setup, warehouse, rows)
    short, long = timings.values()
    return Result(
        ["Rows in the table", "Rollback (s)", "Of that, in the database (s)"],
        [[f"{rows:,}", f"{timing.total:.1f}", f"{timing.work:.1f}"] for rows, timing in timings.items()],
        [Target(f"A rollback of {CHANGED_ROWS:,} rows, long table / short", long.total / short.total, 1.5)],
    )


def _roll_back(setup: Setup, warehouse: Postgres, rows: int) -> Timing:
    Batch(rows).load(warehouse)
    project = GatedProject(setup.folder, warehouse)
    project.add_model(publish={"mode": "merge"})
    project.night()
    project.add_model(sql=CHANGED, publish={"mode": "merge"})
    warehouse.run("vacuum analyze")

    def run() -> Timing:
        project.night()
        busy_before = warehouse.busy_seconds()
        total = project.gate("rollback", "accepted", "--reason", "a benchmark")
        busy = warehouse.busy_seconds() - busy_before
        insist("the rollback", warehouse.run("select count(*) from gated_curated.accepted where learner_id < 0"), [(0,)])
        return Timing(total, busy)

    return in_turn({f"{rows:,} rows": run}, setup.runs)[f"{rows:,} rows"]
