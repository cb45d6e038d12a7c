"""What gating adds to the night of a project that has dbt's own tests and no others."""

from collections.abc import Callable
from itertools import count
from typing import Any

from benchmarks.batch import Batch
from benchmarks.contenders import Contender, insist
from benchmarks.project import ALL_EVENTS, GatedProject, Project
from benchmarks.report import Result, Target
from benchmarks.scenarios import Setup
from benchmarks.scenarios.night import CHANGE_SOME, result_of
from benchmarks.timing import Timing, in_turn, progress
from benchmarks.warehouse import Postgres, postgres

PLAIN, GATED = "dbt build", "dbt-gate build"
MARTS, DAYS = 60, 30
GATING = {"meta": {"gate_product": "shop", "gate_owner": "benchmark", "gate_publish": True}}
KEY_TESTS = {"name": "event_id", "data_tests": ["unique", "not_null"]}
TYPE_TEST = {"name": "event_type", "data_tests": [{"accepted_values": {"arguments": {"values": ["checkpoint", "completed"]}}}]}
INCREMENTAL = """
select * from {{ source('raw', 'events') }}
{% if is_incremental() %}where event_time > (select max(event_time) from {{ this }}){% endif %}
"""
LOAD_DAYS = """
insert into raw.events
select 'evt_' || md5(event_id || day), learner_id, lesson_id, event_type, attempt_number, event_time + day * interval '24 hours'
from generate_series({}, {}) as day, raw.one_day
"""


def measure_marts(setup: Setup) -> Result:
    with postgres() as warehouse:
        timings = in_turn(nights(marts(setup, warehouse), f"mart_{MARTS - 1}", lambda: [CHANGE_SOME]), setup.runs)
    return compared(f"{MARTS} marts of 1,000 rows", timings, 1.3)


def marts(setup: Setup, warehouse: Postgres) -> tuple[Project, GatedProject]:
    Batch(1000, retries="select 0 where false").load(warehouse)
    models = {f"mart_{number}": ALL_EVENTS for number in range(MARTS)}
    return both(setup, warehouse, models, {"materialized": "table"}, [KEY_TESTS, TYPE_TEST])


def measure_incremental(setup: Setup) -> Result:
    a_day, days = setup.rows // 25, count()
    with postgres() as warehouse:
        Batch(a_day, retries="select 0 where false").load(warehouse)
        warehouse.run("create table raw.one_day as table raw.events", "truncate raw.events", LOAD_DAYS.format(-DAYS, -1))
        projects = both(setup, warehouse, {"events": INCREMENTAL}, {"materialized": "incremental", "unique_key": "event_id"}, [KEY_TESTS])
        timings = in_turn(nights(projects, "events", lambda: [LOAD_DAYS.format(*[next(days)] * 2)]), setup.runs)
    return compared(f"A day of {a_day:,} rows into an incremental model of {DAYS} days", timings, 1.4)


def both(
    setup: Setup, warehouse: Postgres, models: dict[str, str], config: dict[str, str], columns: list[dict[str, Any]]
) -> tuple[Project, GatedProject]:
    """The same models, plain and gated, each after its first night."""
    plain, gated = Project(setup.folder, warehouse, "plain"), GatedProject(setup.folder, warehouse)
    for project, its_config in ((plain, config), (gated, config | GATING)):
        for name, sql in models.items():
            project.write(f"models/{name}.sql", sql)
            project.write(f"models/{name}.yml", {"models": [{"name": name, "config": its_config, "columns": columns}]})
    progress("  the first nights")
    plain.build()
    gated.night()
    return plain, gated


def nights(projects: tuple[Project, GatedProject], model: str, loading: Callable[[], list[str]]) -> dict[str, Contender]:
    """`loading` gives the statements that change the input before each night."""
    plain, gated = projects
    warehouse = plain.warehouse

    def plain_night() -> Timing:
        warehouse.run(*loading(), "vacuum analyze", "checkpoint")
        return plain.build()

    def gated_night() -> Timing:
        warehouse.run("checkpoint")
        timing = gated.night()
        totals = [warehouse.run(f"select count(*), sum(learner_id) from {project.schema}.{model}") for project in (gated, plain)]
        insist("the publish", *totals)
        return timing

    return {PLAIN: plain_night, GATED: gated_night}


def compared(title: str, timings: dict[str, Timing], limit: float) -> Result:
    return result_of(timings, [Target(f"{title}, gated / plain", timings[GATED].total / timings[PLAIN].total, limit)])
