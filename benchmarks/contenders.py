"""Ways to deal with the batch. Each run starts from nothing, and ends the benchmark if its counts are wrong."""

import json
import shutil
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from benchmarks.batch import Counts
from benchmarks.project import GatedProject, Project
from benchmarks.timing import Timing, progress, run_command
from benchmarks.warehouse import Postgres, Warehouse, clear

HERE = Path(__file__).parent
Contender = Callable[[], Timing]


@dataclass(frozen=True)
class Peer:
    requirement: str
    script: str


PEERS = {
    "Soda Core 4.28": Peer("soda-postgres==4.28.*", "run_soda.py"),
    "Great Expectations 1.25": Peer("great-expectations[postgresql]==1.25.*", "run_great_expectations.py"),
}


def insist(contender: str, found: object, expected: object) -> None:
    if found != expected:
        raise SystemExit(f"The counts disagree: {contender} found {found}, and the batch has {expected}.")


def check_split(warehouse: Warehouse, accepted: str, quarantine: str, expected: Counts) -> None:
    [(delivered, kept, set_aside)] = warehouse.run(
        "select " + ", ".join(f"(select count(*) from {table})" for table in ("raw.events", accepted, quarantine))
    )
    insist(accepted, Counts(kept, set_aside, delivered - kept - set_aside), expected)


def run_script(warehouse: Warehouse, name: str) -> Timing:
    statements = (HERE / f"sql/{name}.sql").read_text().split(";\n")
    started = time.perf_counter()
    warehouse.run(*statements)
    seconds = time.perf_counter() - started
    return Timing(seconds, seconds)


def floor(warehouse: Warehouse) -> Contender:
    def run() -> Timing:
        timing = run_script(warehouse, "floor")
        clear(warehouse, "floor")
        return timing

    return run


def tuned(warehouse: Postgres, expected: Counts) -> Contender:
    def run() -> Timing:
        timing = run_script(warehouse, "tuned")
        check_split(warehouse, "tuned.accepted", "tuned.quarantine", expected)
        clear(warehouse, "tuned")
        return timing

    return run


def hand_built(folder: Path, warehouse: Warehouse, expected: Counts) -> Contender:
    project = Project(folder, warehouse, "hand_built")
    shutil.copytree(HERE / "hand_built", project.folder, dirs_exist_ok=True)
    project.dbt("parse")

    def run() -> Timing:
        timing = project.build()
        check_split(warehouse, "hand_built.accepted", "hand_built.quarantine", expected)
        clear(warehouse, "hand_built")
        return timing

    return run


def gated(project: GatedProject, expected: Counts) -> Contender:
    project.dbt("parse")
    over_the_cap = expected.quarantined > 0.02 * (expected.accepted + expected.quarantined + expected.duplicate)

    def run() -> Timing:
        timing = project.build(exit_code=int(over_the_cap))
        check_split(project.warehouse, f"{project.schema}_gate.accepted__batch", f"{project.schema}_gate.accepted__quarantine", expected)
        clear(project.warehouse, *project.schemas)
        return timing

    return run


def peer(name: str, folder: Path, warehouse: Postgres, expected: Counts) -> Contender:
    script = HERE / "peers" / PEERS[name].script
    environment = folder / script.stem
    progress(f"Installing {name}")
    run_command(["uv", "venv", "--no-project", environment], folder)
    run_command(["uv", "pip", "install", "--compile-bytecode", "--python", environment, PEERS[name].requirement], folder)
    warehouse.run("create or replace view raw.current_lessons as select lesson_id from raw.lessons where version = 'v2'")

    def run() -> Timing:
        total, output = run_command([environment / "bin/python", script, str(warehouse.port)], folder)
        found = json.loads(output.splitlines()[-1])
        insist(name, (found["bad"], found["duplicate"]), (expected.quarantined, expected.duplicate))
        return Timing(total, found["seconds"])

    return run
