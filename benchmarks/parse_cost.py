"""What a project's own `ref` costs `dbt parse`, in CPU seconds: python -m benchmarks.parse_cost"""

import os
import resource
import shutil
import subprocess
import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import yaml

ROOT = Path(__file__).resolve().parent.parent
MODELS = 400
RUNS = 3


def write_project(folder: Path) -> None:
    """Each model has two refs, a config and two tests. dbt's static parser can read them all, so this is the most that can be lost."""
    for name in ("models", "macros", "dbt_packages"):
        (folder / name).mkdir()
    (folder / "dbt_packages/dbt_gate").symlink_to(ROOT)
    settings = {
        "dbt_project.yml": {"name": "shop", "profile": "shop"},
        "packages.yml": {"packages": [{"local": str(ROOT)}]},
        "profiles.yml": {"shop": {"target": "dev", "outputs": {"dev": {"type": "duckdb", "path": ":memory:"}}}},
    }
    for n in range(MODELS):
        sql = f"select id from {{{{ ref('m{n - 1}') }}}} join {{{{ ref('m{n // 2}') }}}} using (id)" if n else "select 1 as id"
        (folder / f"models/m{n}.sql").write_text(f"{{{{ config(materialized='table') }}}}\n{sql}")
        settings[f"models/m{n}.yml"] = {"models": [{"name": f"m{n}", "columns": [{"name": "id", "data_tests": ["unique", "not_null"]}]}]}
    for name, content in settings.items():
        (folder / name).write_text(yaml.safe_dump(content))


def parse_seconds(folder: Path, *flags: str) -> float:
    """After a change to one model."""
    with (folder / f"models/m{MODELS - 1}.sql").open("a") as model:
        model.write("\n-- changed")
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    command = [Path(sys.executable).with_name("dbt"), "parse", "--quiet", *flags]
    subprocess.run(command, cwd=folder, env=os.environ | {"DO_NOT_TRACK": "1"}, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def measure(folder: Path, label: str) -> None:
    full = median(parse_seconds(folder, "--no-partial-parse") for _ in range(RUNS))
    partial = median(parse_seconds(folder) for _ in range(RUNS))
    print(f"{label}: full {full:.1f} s, partial {partial:.1f} s", flush=True)


def main() -> None:
    with TemporaryDirectory() as name:
        folder = Path(name)
        write_project(folder)
        measure(folder, f"{MODELS} models")
        shutil.copy(ROOT / "starter/dbt_gate.sql", folder / "macros")
        measure(folder, "with the macro file")


if __name__ == "__main__":
    main()
