"""Awkward batches, which must cost about what the usual one does for each byte."""

from dataclasses import dataclass, field, replace

from benchmarks import contenders
from benchmarks.batch import Batch
from benchmarks.project import RULES, GatedProject
from benchmarks.report import Result, Target
from benchmarks.scenarios import Setup
from benchmarks.timing import in_turn
from benchmarks.warehouse import DuckDB, Warehouse, postgres

BASE = "The usual batch"
RULE_FORMS = ("learner_id <> -{}", "attempt_number < 10 + {}", "lesson_id <> 'withdrawn_{}'", "event_time > '19{}-01-01'")


@dataclass(frozen=True)
class Case:
    batch: Batch
    rules: dict[str, str] = field(default_factory=RULES.copy)
    work_mem: str | None = None


def cases(rows: int) -> dict[str, Case]:
    usual = Batch(rows)
    many_rules = RULES | {f"rule {n}": RULE_FORMS[n % len(RULE_FORMS)].format(n) for n in range(10, 60 - len(RULES))}
    hot = rows // 5
    return {
        BASE: Case(usual),
        "50 rules": Case(usual, rules=many_rules),
        "Half the rows bad": Case(replace(usual, unknown_lesson_every=2)),
        "Half the rows duplicates": Case(Batch(rows // 2, retries="select n from generate_series(1, {events}) as series (n)")),
        f"One key {hot:,} times": Case(Batch(rows - hot, retries=f"select 1 from generate_series(2, {hot})")),
        f"A reference of {rows:,} rows": Case(replace(usual, lessons=rows)),
        # An eighth of the rows is about as many bytes.
        "200 columns": Case(Batch(rows // 8, extra_columns=194)),
    }


def on_postgres(setup: Setup) -> Result:
    with postgres() as warehouse:
        return measure(setup, warehouse, cases(setup.rows) | {"work_mem at its default, 4MB": Case(Batch(setup.rows), work_mem="4MB")})


def on_duckdb(setup: Setup) -> Result:
    return measure(setup, DuckDB(setup.folder / "bench.duckdb"), cases(setup.rows))


def measure(setup: Setup, warehouse: Warehouse, batches: dict[str, Case]) -> Result:
    measured = {name: seconds_and_megabytes(setup, warehouse, name, case) for name, case in batches.items()}
    per_byte = {name: seconds / megabytes for name, (seconds, megabytes) in measured.items()}
    ratios = {name: cost / per_byte[BASE] for name, cost in per_byte.items()}
    return Result(
        ["Batch", "Input as text (MB)", "Work (s)", "Per byte, against the usual"],
        [[name, f"{megabytes:,.0f}", f"{seconds:.1f}", f"{ratios[name]:.2f}"] for name, (seconds, megabytes) in measured.items()],
        [Target("The worst batch / the usual one, per byte", max(ratios.values()), 3)],
    )


def seconds_and_megabytes(setup: Setup, warehouse: Warehouse, name: str, case: Case) -> tuple[float, float]:
    expected = case.batch.load(warehouse)
    project = GatedProject(setup.folder, warehouse)
    project.add_model(rules=case.rules)
    if case.work_mem:
        warehouse.run(f"alter database postgres set work_mem = '{case.work_mem}'")
    timing = in_turn({name: contenders.gated(project, expected)}, setup.runs)[name]
    if case.work_mem:
        warehouse.run("alter database postgres reset work_mem")
    return timing.work, sum(text_bytes(warehouse, table) for table in ("raw.events", "raw.lessons")) / 1e6


def text_bytes(warehouse: Warehouse, table: str) -> int:
    """The values with a separator after each, which is the same size however an engine stores them."""
    names = warehouse.run(f"select column_name from information_schema.columns where table_schema || '.' || table_name = '{table}'")
    lengths = " + ".join(f"length(cast({name} as text)) + 1" for (name,) in names)
    return warehouse.run(f"select sum({lengths}) from {table}")[0][0]
