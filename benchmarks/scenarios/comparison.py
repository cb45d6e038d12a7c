"""dbt_gate against the other ways to check or split the same batch."""

from benchmarks import contenders
from benchmarks.batch import Batch, Counts
from benchmarks.contenders import PEERS, Contender
from benchmarks.project import GatedProject, gate_test
from benchmarks.report import Result, Target
from benchmarks.scenarios import Setup
from benchmarks.timing import Timing, in_turn
from benchmarks.warehouse import DuckDB, Warehouse, postgres

OURS, SCANNING, TUNED, HAND_BUILT = "dbt_gate", "dbt_gate with prohibited_fields", "SQL tuned by hand", "Hand-built dbt project"


def on_postgres(setup: Setup) -> Result:
    with postgres() as warehouse:
        expected = Batch(setup.rows).load(warehouse)
        field = on_any_engine(setup, warehouse, expected) | {TUNED: contenders.tuned(warehouse, expected)}
        if setup.peers:
            field |= {name: contenders.peer(name, setup.folder, warehouse, expected) for name in PEERS}
        timings = in_turn(field, setup.runs)
    limits = {HAND_BUILT: 0.25, TUNED: 1.2} | {name: 1 for name in timings if name.startswith("Soda")}
    return compare(timings, limits)


def on_duckdb(setup: Setup) -> Result:
    warehouse = DuckDB(setup.folder / "bench.duckdb")
    expected = Batch(setup.rows).load(warehouse)
    return compare(in_turn(on_any_engine(setup, warehouse, expected), setup.runs), {HAND_BUILT: 0.6})


def on_any_engine(setup: Setup, warehouse: Warehouse, expected: Counts) -> dict[str, Contender]:
    plain, scanning = GatedProject(setup.folder, warehouse), GatedProject(setup.folder, warehouse)
    plain.add_model()
    scanning.add_model(more_tests=[gate_test("prohibited_fields", fields=["email", "name"])])
    return {
        "Copy, no checks": contenders.floor(warehouse),
        OURS: contenders.gated(plain, expected),
        SCANNING: contenders.gated(scanning, expected),
        HAND_BUILT: contenders.hand_built(setup.folder, warehouse, expected),
    }


def compare(timings: dict[str, Timing], limits: dict[str, float]) -> Result:
    ours = timings[OURS].work
    rows = [
        [name, f"{timing.work:.1f}", f"{timing.start_up:.1f}", f"{timing.work / ours:.2f}"]
        for name, timing in sorted(timings.items(), key=lambda item: item[1].work)
    ]
    targets = [Target(f"{OURS} / {name}", ours / timings[name].work, limit) for name, limit in limits.items()]
    targets.append(Target("With prohibited_fields / without", timings[SCANNING].work / ours, 1.3))
    return Result(["Contender", "Work (s)", "Start-up (s)", "Work / dbt_gate's"], rows, targets)
