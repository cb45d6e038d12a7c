"""dbt projects on disk, and the gated model that the benchmark measures."""

import json
import shutil
import sys
import tempfile
from collections.abc import Sequence
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

import yaml
from dateutil.parser import isoparse

from benchmarks.timing import Timing, run_command
from benchmarks.warehouse import Warehouse

ROOT = Path(__file__).resolve().parent.parent
DBT, DBT_GATE = (Path(sys.executable).with_name(name) for name in ("dbt", "dbt-gate"))
ALL_EVENTS = "select * from {{ source('raw', 'events') }}"
RULES = {"unknown event type": "event_type in ('checkpoint', 'completed')", "attempt below 1": "attempt_number >= 1"}


def gate_test(name: str, **arguments: Any) -> dict[str, Any]:
    return {f"dbt_gate.{name}": {"arguments": arguments}}


class Project:
    """A project in a new folder under `parent`, which builds into `schema`."""

    def __init__(self, parent: Path, warehouse: Warehouse, schema: str) -> None:
        self.folder, self.warehouse, self.schema = Path(tempfile.mkdtemp(dir=parent)), warehouse, schema
        output = warehouse.profile | {"schema": schema, "threads": 4}
        tables = [{"name": name} for name in ("events", "lessons", "lesson_pointer")]
        self.write("profiles.yml", {"bench": {"target": "bench", "outputs": {"bench": output}}})
        self.write("dbt_project.yml", {"name": "bench", "profile": "bench"})
        self.write("models/sources.yml", {"sources": [{"name": "raw", "tables": tables}]})

    def write(self, path: str, content: str | dict[str, Any]) -> None:
        file = self.folder / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(content if isinstance(content, str) else yaml.safe_dump(content, sort_keys=False))

    def dbt(self, *arguments: str, exit_code: int = 0) -> float:
        return run_command([DBT, *arguments], self.folder, exit_code)[0]

    def build(self, *arguments: str, exit_code: int = 0) -> Timing:
        """The work is what dbt reports as its run: all but Python's imports, parsing and writing the artifacts."""
        total = self.dbt("build", *arguments, exit_code=exit_code)
        return Timing(total, self.run_results()["elapsed_time"])

    def run_results(self) -> dict[str, Any]:
        return json.loads((self.folder / "target/run_results.json").read_text())


class GatedProject(Project):
    def __init__(self, parent: Path, warehouse: Warehouse, schema: str = "gated") -> None:
        super().__init__(parent, warehouse, schema)
        self.write("packages.yml", {"packages": [{"local": str(ROOT)}]})
        # A copy, so that an edit to the package during a run does not make dbt parse again.
        installed = self.folder / "dbt_packages/dbt_gate"
        for part in ("macros", "models", "seeds"):
            shutil.copytree(ROOT / part, installed / part)
        shutil.copy(ROOT / "dbt_project.yml", installed)
        self.write("macros/dbt_gate.sql", (ROOT / "starter/dbt_gate.sql").read_text())

    @property
    def schemas(self) -> list[str]:
        return [self.schema, f"{self.schema}_gate", f"{self.schema}_curated"]

    def add_model(
        self,
        name: str = "accepted",
        sql: str = ALL_EVENTS,
        rules: dict[str, str] = RULES,
        more_tests: Sequence[dict[str, Any]] = (),
        publish: dict[str, str] | None = None,
        **cap: str,
    ) -> None:
        """A product of one gated model, with a grain, a pinned reference, row rules and a cap."""
        reference = gate_test(
            "pinned_reference",
            to="source('raw', 'lessons')",
            field="lesson_id",
            pin_column="version",
            pointer="source('raw', 'lesson_pointer')",
        )
        tests = [
            gate_test("grain", key=["event_id"]),
            gate_test("row_rules", rules=[{"reason": reason, "expression": rule} for reason, rule in rules.items()]),
            gate_test("quarantine_cap", max_rate=0.02, **cap),
            *more_tests,
        ]
        meta = {"gate_product": name, "gate_owner": "benchmark", "gate_publish": publish or {"mode": "replace"}}
        model = {
            "name": name,
            "config": {"materialized": "gated", "schema": "curated", "meta": meta},
            "data_tests": tests,
            "columns": [{"name": "lesson_id", "data_tests": [reference]}],
        }
        self.write(f"models/{name}.sql", sql)
        self.write(f"models/{name}.yml", {"models": [model]})

    def night(self, *arguments: str) -> Timing:
        """`dbt-gate build`. Publishing is all that follows dbt's last node."""
        total = self.gate("build", *arguments)
        ended, results = datetime.now(timezone.utc), self.run_results()
        return Timing(total, results["elapsed_time"], (ended - isoparse(results["metadata"]["generated_at"])).total_seconds())

    def enforce(self, *arguments: str) -> float:
        return self.gate("enforce", *arguments)

    def gate(self, *arguments: str) -> float:
        return run_command([DBT_GATE, *arguments], self.folder)[0]
