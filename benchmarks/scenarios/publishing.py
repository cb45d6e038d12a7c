"""What the enforcer adds to the night: publishing the usual batch, and publishing it again."""

from benchmarks.batch import Batch
from benchmarks.contenders import insist
from benchmarks.project import ALL_EVENTS, GatedProject
from benchmarks.report import Result
from benchmarks.scenarios import Setup
from benchmarks.timing import progress
from benchmarks.warehouse import DuckDB, Warehouse, postgres

NIGHTS = {
    "Into an empty table": ALL_EVENTS,
    "Again, unchanged": ALL_EVENTS,
    "Again, with 1% of the rows changed": """
        select
            event_id, case when learner_id % 100 = 1 then -learner_id else learner_id end as learner_id,
            lesson_id, event_type, attempt_number, event_time
        from {{ source('raw', 'events') }}""",
}


def measure(setup: Setup) -> Result:
    # A night must not depend on the server having found time to analyse what the last one wrote.
    with postgres(autovacuum="off") as warehouse:
        on_postgres = publish_each_night(setup, warehouse)
    on_duckdb = publish_each_night(setup, DuckDB(setup.folder / "bench.duckdb"))
    return Result(
        ["Publish", "PostgreSQL (s)", "DuckDB (s)"],
        [[name, *(f"{seconds:.1f}" for seconds in taken)] for name, *taken in zip(NIGHTS, on_postgres, on_duckdb, strict=True)],
        [],
    )


def publish_each_night(setup: Setup, warehouse: Warehouse) -> list[float]:
    expected = Batch(setup.rows).load(warehouse)
    project, taken = GatedProject(setup.folder, warehouse), []
    for name, sql in NIGHTS.items():
        project.add_model(sql=sql)
        project.build()
        warehouse.run("checkpoint")
        taken.append(project.enforce())
        progress(f"  {name}: {taken[-1]:.1f} s")
        totals = "select count(*), sum(learner_id) from {}"
        [(_, learners)] = warehouse.run(totals.format("gated_gate.accepted__batch"))
        insist("the publish", warehouse.run(totals.format("gated_curated.accepted")), [(expected.accepted, learners)])
    return taken
