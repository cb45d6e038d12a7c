"""Time dbt_gate. docs/performance.md explains each scenario."""

import argparse
import tempfile
from pathlib import Path

from benchmarks import report
from benchmarks.scenarios import Setup, adopting, cliffs, comparison, history, many, night, overhead, rewriting, rules, scale
from benchmarks.timing import progress

USUAL = {
    "night": night.on_postgres,
    "marts": adopting.measure_marts,
    "tiny": many.measure_tiny,
    "unflagged": many.measure_unflagged,
    "thousand": many.measure_thousand,
    "incremental": adopting.measure_incremental,
}
SCENARIOS = USUAL | {
    "tiny-profile": many.profile_tiny,
    "duckdb-night": night.on_duckdb,
    "large-day": history.measure_large_day,
    "rising-keys": history.measure_rising_keys,
    "rules": rules.on_postgres,
    "rollback": rewriting.measure_rollback,
    "growth": rewriting.measure_growth,
    "split": comparison.on_postgres,
    "duckdb-split": comparison.on_duckdb,
    "cliffs": cliffs.on_postgres,
    "duckdb-cliffs": cliffs.on_duckdb,
    "duckdb-rules": rules.on_duckdb,
    "scale": scale.measure,
    "history": history.measure,
    "ledger": history.measure_ledger,
    "deciding": overhead.measure_deciding,
    "project": overhead.measure_project,
}


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("scenarios", nargs="*", default=list(USUAL), help=f"any of {', '.join(SCENARIOS)}")
    parser.add_argument("--rows", type=int, default=5_000_000, help="the usual batch; other sizes follow from it")
    parser.add_argument("--runs", type=int, default=3, help="how many runs give a median")
    parser.add_argument("--peers", action="store_true", help="install Soda Core and Great Expectations with uv, and time them")
    parser.add_argument("--record", action="store_true", help="write the figures and the chart into docs/")
    given = parser.parse_args()
    if unknown := set(given.scenarios) - set(SCENARIOS):
        parser.error(f"no scenario is called {', '.join(sorted(unknown))}; choose from {', '.join(SCENARIOS)}")
    if given.rows < 10_000 or given.runs < 1:
        parser.error("--rows is at least 10000, and --runs at least 1")
    return given


def main() -> None:
    given = arguments()
    for scenario in given.scenarios:
        progress(f"{scenario}: preparing")
        with tempfile.TemporaryDirectory(prefix="dbt-gate-bench-") as folder:
            result = SCENARIOS[scenario](Setup(given.rows, given.runs, given.peers, Path(folder)))
        report.show(scenario, result, given.record)


if __name__ == "__main__":
    main()
