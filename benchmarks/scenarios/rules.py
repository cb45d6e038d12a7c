"""What the costlier rules and a repair add to a gated model's build."""

import json
from dataclasses import dataclass
from statistics import median
from typing import Any

from benchmarks.batch import Batch
from benchmarks.project import DBT_GATE, GatedProject, gate_test
from benchmarks.report import Result, Target
from benchmarks.scenarios import Setup
from benchmarks.timing import progress, run_command
from benchmarks.warehouse import DuckDB, Warehouse, postgres

#: Sixteen digits that start with 4, and follow no order.
LONG_ID = "4000000000000000 + learner_id * 999999937 + cast(extract(epoch from event_time) as bigint) % 86400"
POSITION = "cast(extract(epoch from event_time) as bigint)"
SEARCH = gate_test("prohibited_fields", fields=["email", "name"])
CHANGE_LOG = gate_test("change_log", key=["event_id"], position="extra", operation="event_type", operations=["checkpoint", "completed"])


@dataclass(frozen=True)
class Case:
    """Two models of the same rows. Only one has the test, or the fixes."""

    title: str
    #: SQL for a column that every row has besides the usual ones.
    extra: str
    test: dict[str, Any] | None = None
    #: The batch is a tenth of the usual one, and follows the rest, which are published.
    has_history: bool = False
    limit: float = 1.3


CASES = {
    "text": Case(
        "`prohibited_fields`, free text",
        "'Thanks, lesson ' || learner_id % 90 || ' was clear. Could the next say more about ' || substr(event_id, 5, 9) || '?'",
        SEARCH,
    ),
    "numbers": Case("`prohibited_fields`, 16-digit ids as numbers", LONG_ID, SEARCH),
    "digits": Case("`prohibited_fields`, 16-digit ids as text", f"cast({LONG_ID} as text)", SEARCH),
    "sentences": Case("`prohibited_fields`, 16-digit ids in sentences", f"'order ' || cast({LONG_ID} as text) || ' shipped'", SEARCH),
    "feed": Case("`change_log`, a first night", POSITION, CHANGE_LOG, limit=1.5),
    "history": Case("`change_log`, a tenth of the rows after the rest", POSITION, CHANGE_LOG, has_history=True, limit=1.5),
    "fixes": Case("One row repaired, one rejected and one erased", POSITION),
}


def on_postgres(setup: Setup) -> Result:
    with postgres() as warehouse:
        return measure(setup, warehouse)


def on_duckdb(setup: Setup) -> Result:
    return measure(setup, DuckDB(setup.folder / "bench.duckdb"))


def measure(setup: Setup, warehouse: Warehouse) -> Result:
    rows = setup.rows // 5
    project = prepare(setup, warehouse, rows)
    runs = []
    for run in range(1, setup.runs + 1):
        runs.append(seconds_by_model(project))
        progress(f"  run {run} of {setup.runs}: {sum(runs[-1].values()):.1f} s")

    table, targets = [], []
    for name, case in CASES.items():
        plain, with_it = (median(run[f"{name}_{side}"] for run in runs) for side in ("plain", "with"))
        table.append([case.title, f"{plain:.2f}", f"{with_it:.2f}"])
        targets.append(Target(case.title, with_it / plain, case.limit))
    return Result([f"A build of {rows:,} rows", "Without it (s)", "With it (s)"], table, targets)


def prepare(setup: Setup, warehouse: Warehouse, rows: int) -> GatedProject:
    Batch(rows).load(warehouse)
    project, tables = GatedProject(setup.folder, warehouse), {}
    for name, case in CASES.items():
        table = tables.setdefault(case.extra, f"raw.{name}")
        warehouse.run(f"create table if not exists {table} as select *, {case.extra} as extra from raw.events", f"vacuum analyze {table}")
        sql = f"select * from {table}"
        if case.has_history:
            sql += " where event_time {{ '>=' if execute and load_relation(this) else '<' }} '2026-03-02 21:36:00+00'"
        for side, tests in (("plain", []), ("with", [case.test] if case.test else [])):
            project.add_model(f"{name}_{side}", sql, more_tests=tests, publish={"mode": "append" if case.has_history else "replace"})

    def gate(*arguments: str) -> None:
        run_command([DBT_GATE, *arguments], project.folder)

    gate("build", "--select", "history_plain", "history_with", "fixes_with")
    [(first,), (second,), (third,)] = warehouse.run("select event_id from raw.events where attempt_number = 0 order by 1 limit 3")
    gate("quarantine", "repair", "fixes_with", "--where", f"event_id = '{first}'", "--set", "attempt_number=1", "--reason", "benchmark")
    gate("quarantine", "reject", "fixes_with", "--where", f"event_id = '{second}'", "--reason", "benchmark")
    gate("quarantine", "purge", "fixes_with", "--where", f"event_id = '{third}'")
    warehouse.run("vacuum analyze", "checkpoint")
    return project


def seconds_by_model(project: GatedProject) -> dict[str, float]:
    """What dbt reports for each model and its tests. They are built one at a time, and each must pass."""
    project.dbt("build", "--threads", "1")
    nodes = json.loads((project.folder / "target/manifest.json").read_text())["nodes"]
    seconds: dict[str, float] = {}
    for result in json.loads((project.folder / "target/run_results.json").read_text())["results"]:
        model = (nodes[result["unique_id"]].get("attached_node") or result["unique_id"]).split(".")[-1]
        seconds[model] = seconds.get(model, 0) + result["execution_time"]
    return seconds
