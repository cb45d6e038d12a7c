"""Publishing one day must cost the same however much was published, or recorded, before it."""

import json
from datetime import date, timedelta
from itertools import count

from benchmarks.batch import Batch
from benchmarks.contenders import Contender, insist
from benchmarks.project import GatedProject
from benchmarks.report import Result, Target
from benchmarks.scenarios import Setup
from benchmarks.scenarios.night import result_of
from benchmarks.timing import Timing, in_turn, progress
from benchmarks.warehouse import Postgres, clear, postgres

TODAY = date(2026, 3, 2)
MODES = {"window": {"mode": "window", "column": "event_time"}, "append": {"mode": "append"}, "merge": {"mode": "merge"}}
LEDGER_RUNS = 100_000
RANDOM_KEY, RISING_KEY = "event_id || '_' || day_number", "1000 + day_number || '_' || event_id"

EVERY_DAY_OF_THE_WINDOW = """
select
    KEY as event_id, learner_id, lesson_id, event_type, attempt_number,
    event_time + day_number * interval '24 hours' as event_time
from {{ source('raw', 'events') }}
cross join generate_series({{ var('first_day', 0) }}, {{ var('last_day', 0) }}) as day_number
where {{ dbt_gate.in_window("event_time + day_number * interval '24 hours'") }}
"""


def days_of(first: int, last: int) -> list[str]:
    window = {"gate_start": str(TODAY + timedelta(first)), "gate_end": str(TODAY + timedelta(last + 1))}
    return ["--vars", json.dumps(window | {"first_day": first, "last_day": last})]


def with_history(setup: Setup, warehouse: Postgres, schema: str, mode: str, days: int, key: str = RANDOM_KEY) -> GatedProject:
    project = GatedProject(setup.folder, warehouse, schema)
    project.add_model(sql=EVERY_DAY_OF_THE_WINDOW.replace("KEY", key), publish=MODES[mode], day="event_time")
    if days:
        progress(f"  publishing {days} days in {mode} mode")
        project.night(*days_of(-days, -1))
    return project


def next_night(project: GatedProject, warehouse: Postgres, rows_a_day: int) -> Contender:
    """Each run publishes one more day. Its work is the time that the database spends on it."""
    days = count()
    warehouse.run("vacuum analyze")

    def published() -> int:
        return warehouse.run(f"select count(*) from {project.schema}_curated.accepted")[0][0]

    def run() -> Timing:
        day, rows_before = next(days), published()
        project.build(*days_of(day, day))
        warehouse.run("checkpoint")
        busy_before = warehouse.busy_seconds()
        total = project.enforce()
        busy = warehouse.busy_seconds() - busy_before
        insist("the publish", published() - rows_before, rows_a_day)
        return Timing(total, busy)

    return run


def measure(setup: Setup) -> Result:
    return compare({f"`{mode}`, 7 days and 365": short_and_long(setup, mode) for mode in MODES})


def measure_large_day(setup: Setup, key: str = RANDOM_KEY) -> Result:
    """The whole night of a large day, in `window` mode."""
    with postgres() as warehouse:
        a_day = Batch(setup.rows // 5).load(warehouse).accepted
        new, old = (with_history(setup, warehouse, f"days_{days}", "window", days, key) for days in (0, 30))
        new.dbt("parse")
        warehouse.run("vacuum analyze")
        first_days, later_days = count(), count()

        def night(project: GatedProject, day: int) -> Timing:
            warehouse.run("checkpoint")
            timing = project.night(*days_of(day, day))
            tonight = f"event_time >= '{TODAY + timedelta(day)} 00:00+00'"
            insist("the publish", warehouse.run(f"select count(*) from {project.schema}_curated.accepted where {tonight}"), [(a_day,)])
            return timing

        def into_none() -> Timing:
            clear(warehouse, *new.schemas)
            return night(new, next(first_days))

        timings = in_turn({"Into no history": into_none, "Into 30 days": lambda: night(old, next(later_days))}, setup.runs)
    short, long = timings.values()
    return result_of(timings, [Target(f"A day of {setup.rows // 5:,} rows, into 30 days / into none", long.total / short.total, 1.5)])


def measure_rising_keys(setup: Setup) -> Result:
    return measure_large_day(setup, RISING_KEY)


def short_and_long(setup: Setup, mode: str) -> list[Timing]:
    with postgres() as warehouse:
        a_day = Batch(setup.rows // 250).load(warehouse).accepted
        nights = {
            f"{days} days": next_night(with_history(setup, warehouse, f"days_{days}", mode, days), warehouse, a_day) for days in (7, 365)
        }
        return list(in_turn(nights, setup.runs).values())


def measure_ledger(setup: Setup) -> Result:
    with postgres() as warehouse:
        a_day = Batch(setup.rows // 250).load(warehouse).accepted
        short, long = (with_history(setup, warehouse, schema, "window", 7) for schema in ("short", "long"))
        lengthen_ledger(warehouse, f"{long.schema}_gate")
        nights = {f"{project.schema} ledger": next_night(project, warehouse, a_day) for project in (short, long)}
        return compare({f"A ledger of 1 run and of {LEDGER_RUNS:,}": list(in_turn(nights, setup.runs).values())})


def lengthen_ledger(warehouse: Postgres, schema: str) -> None:
    """Give the product a past: copies of its one publish, each a day before the last."""
    first_day = TODAY - timedelta(7)
    earlier = f"""jsonb_build_object(
        'run_id', -n, 'invocation_id', md5('run' || n), 'publish_id', md5('publish' || n),
        'decided_at', now() - n * interval '1 day', 'window_start', date '{first_day}' - n - 1, 'window_end', date '{first_day}' - n
    )"""
    for table in ("runs", "findings", "publications"):
        warehouse.run(f"""
            insert into {schema}.{table}
            select copy.*
            from generate_series({LEDGER_RUNS - 1}, 1, -1) as n, {schema}.{table} as kept, jsonb_populate_record(kept, {earlier}) as copy
        """)


def compare(pairs: dict[str, list[Timing]]) -> Result:
    return Result(
        ["History", "Short (s)", "Long (s)", "Short, in the database (s)", "Long, in the database (s)"],
        [
            [name, *(f"{seconds:.2f}" for seconds in (short.total, long.total, short.work, long.work))]
            for name, (short, long) in pairs.items()
        ],
        [Target(f"{name}, long / short", long.total / short.total, 1.5) for name, (short, long) in pairs.items()],
    )
