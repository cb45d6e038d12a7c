"""Time dbt_gate. docs/performance.md explains each scenario."""

import argparse
import os
import platform
import tempfile
from importlib.metadata import version
from pathlib import Path

from rich.console import Console
from rich.markdown import Markdown

from benchmarks import report
from benchmarks.project import ROOT
from benchmarks.scenarios import Setup, adopting, cliffs, comparison, history, night, overhead, rewriting, rules, scale
from benchmarks.timing import progress

USUAL = {
    "night": night.on_postgres,
    "duckdb-night": night.on_duckdb,
    "marts": adopting.measure_marts,
    "incremental": adopting.measure_incremental,
    "large-day": history.measure_large_day,
}
SCENARIOS = USUAL | {
    "growth": rewriting.measure_growth,
    "rollback": rewriting.measure_rollback,
    "split": comparison.on_postgres,
    "duckdb-split": comparison.on_duckdb,
    "cliffs": cliffs.on_postgres,
    "duckdb-cliffs": cliffs.on_duckdb,
    "rules": rules.on_postgres,
    "duckdb-rules": rules.on_duckdb,
    "scale": scale.measure,
    "history": history.measure,
    "rising-keys": history.measure_rising_keys,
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
    parser.add_argument("--note", default="", help="a sentence to record under the figures")
    given = parser.parse_args()
    if unknown := set(given.scenarios) - set(SCENARIOS):
        parser.error(f"no scenario is called {', '.join(sorted(unknown))}; choose from {', '.join(SCENARIOS)}")
    if given.rows < 10_000 or given.runs < 1:
        parser.error("--rows is at least 10000, and --runs at least 1")
    return given


def caption(scenario: str, given: argparse.Namespace) -> str:
    command = f"{scenario} --rows {given.rows} --runs {given.runs}" + (" --peers" if given.peers and scenario == "split" else "")
    machine = f"{os.cpu_count()} cores ({platform.system()}, {platform.machine()}), dbt-core {version('dbt-core')}"
    return f'From `make bench ARGS="{command}"` on {machine}. {given.note}'.strip()


def main() -> None:
    given = arguments()
    for scenario in given.scenarios:
        progress(f"{scenario}: preparing")
        with tempfile.TemporaryDirectory(prefix="dbt-gate-bench-") as folder:
            result = SCENARIOS[scenario](Setup(given.rows, given.runs, given.peers, Path(folder)))
        text = f"{result.markdown()}\n\n{caption(scenario, given)}"
        Console().print(Markdown(f"## {scenario}\n{text}"))
        if given.record:
            report.record(ROOT / "docs/performance.md", scenario, text)
            if result.chart:
                from benchmarks.chart import draw

                draw(ROOT / "docs/performance.svg", f"The whole night: {given.rows:,} rows on PostgreSQL", result.chart)


if __name__ == "__main__":
    main()
