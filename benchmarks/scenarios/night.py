"""The whole night, from the start of `dbt-gate build` to its exit, with the usual batch in `replace` mode."""

from benchmarks import contenders
from benchmarks.batch import Batch, Counts
from benchmarks.contenders import Contender, insist
from benchmarks.project import GatedProject
from benchmarks.report import Result, Target
from benchmarks.scenarios import Setup
from benchmarks.timing import Timing, in_turn
from benchmarks.warehouse import DuckDB, Warehouse, clear, postgres

HAND_BUILT, FIRST, LATER = "Hand-built dbt project", "dbt_gate, a first night", "dbt_gate, 1% of the rows changed"
CHANGE_SOME = "update raw.events set learner_id = -learner_id where abs(learner_id) % 100 = 1"


def on_postgres(setup: Setup) -> Result:
    with postgres() as warehouse:
        expected = Batch(setup.rows).load(warehouse)
        field = nights(setup, warehouse, expected) | {HAND_BUILT: contenders.hand_built(setup.folder, warehouse, expected)}
        timings = in_turn(field, setup.runs)
    by_hand = timings[HAND_BUILT].work
    targets = [Target(f"{name} / hand-built", timings[name].total / by_hand, 0.5) for name in (FIRST, LATER)]
    return result_of(timings, [*targets, Target("The build alone / hand-built", timings[FIRST].work / by_hand, 0.25)], chart=True)


def on_duckdb(setup: Setup) -> Result:
    warehouse = DuckDB(setup.folder / "bench.duckdb")
    timings = in_turn(nights(setup, warehouse, Batch(setup.rows).load(warehouse)), setup.runs)
    return result_of(timings, [Target(f"{name}, publish / build", each.publish / each.work, 1) for name, each in timings.items()])


def nights(setup: Setup, warehouse: Warehouse, expected: Counts) -> dict[str, Contender]:
    project = GatedProject(setup.folder, warehouse)
    project.add_model()
    project.dbt("parse")

    def night() -> Timing:
        timing = project.night()
        totals = "select count(*), sum(learner_id) from {}"
        [(_, learners)] = warehouse.run(totals.format("gated_gate.accepted__batch"))
        insist("the publish", warehouse.run(totals.format("gated_curated.accepted")), [(expected.accepted, learners)])
        return timing

    def later_night() -> Timing:
        # A day passes, in which the server tidies up.
        warehouse.run(CHANGE_SOME, "vacuum analyze", "checkpoint")
        timing = night()
        clear(warehouse, *project.schemas)
        return timing

    return {FIRST: night, LATER: later_night}


def result_of(timings: dict[str, Timing], targets: list[Target], chart: bool = False) -> Result:
    rows = [[name, *(f"{part:.1f}" for part in (each.start_up, each.work, each.publish, each.total))] for name, each in timings.items()]
    return Result(["Night", "Start-up (s)", "Build (s)", "Publish (s)", "Whole (s)"], rows, targets, timings if chart else {})
