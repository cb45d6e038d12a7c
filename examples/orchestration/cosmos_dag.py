"""A gated night in Airflow 3 with Cosmos: a task for each model, then one that enforces, then the followers.

It reads the output of `dbt-gate list --format json > gate.json`, which your deploy writes beside dbt_project.yml.
"""

import json
import os
import shutil
import subprocess
from datetime import datetime, timedelta, timezone
from pathlib import Path
from urllib.parse import quote

from airflow.sdk import Asset, Context, dag, get_current_context, task
from airflow.sdk.exceptions import AirflowFailException
from cosmos import DbtTaskGroup, ExecutionConfig, ProfileConfig, ProjectConfig, RenderConfig
from cosmos.constants import InvocationMode, LoadMode, TestBehavior, TestIndirectSelection

PROJECT = Path(os.environ.get("DBT_GATE_PROJECT", "/opt/dbt"))
PROFILE, TARGET = os.environ.get("DBT_PROFILE", "shop"), os.environ.get("DBT_TARGET", "prod")
#: The folder of `dbt` and `dbt-gate`, which have an environment of their own.
BIN = Path(os.environ.get("DBT_GATE_BIN_FOLDER", "/opt/dbt-venv/bin"))
#: A folder that all workers share.
RESULTS = Path(os.environ.get("DBT_GATE_RESULTS", "/shared/dbt-results"))

PRODUCTS = json.loads((PROJECT / "gate.json").read_text())["products"]


def results_of(context: Context) -> Path:
    return RESULTS / quote(context["run_id"], safe="")


def save_results(project_folder: str, context: Context) -> None:
    """Cosmos deletes each task's folder. A retry keeps the results of the tries before it."""
    target = Path(project_folder) / "target"
    folder = results_of(context) / f"{context['ti'].task_id}.{context['ti'].try_number}"
    folder.mkdir(parents=True, exist_ok=True)
    if (target / "run_results.json").exists():
        shutil.copy(target / "run_results.json", folder)


def a_task_for_each(part: str) -> DbtTaskGroup:
    """`part` is "build" or "followers"."""
    return DbtTaskGroup(
        group_id=part,
        project_config=ProjectConfig(PROJECT, install_dbt_deps=False),
        profile_config=ProfileConfig(PROFILE, TARGET, profiles_yml_filepath=PROJECT / "profiles.yml"),
        execution_config=ExecutionConfig(
            dbt_executable_path=BIN / "dbt",
            invocation_mode=InvocationMode.SUBPROCESS,
            test_indirect_selection=TestIndirectSelection.BUILDABLE,
        ),
        render_config=RenderConfig(
            select=[selector for product in PRODUCTS for selector in product[part]],
            load_method=LoadMode.DBT_LS,
            dbt_executable_path=BIN / "dbt",
            invocation_mode=InvocationMode.SUBPROCESS,
            test_behavior=TestBehavior.BUILD,
            should_detach_multiple_parents_tests=True,
            # A model that is built is not published yet.
            emit_datasets=False,
        ),
        operator_args={"callback": save_results},
    )


# Two builds of one project would overwrite each other's batches.
@dag(schedule="0 5 * * *", start_date=datetime(2026, 1, 1, tzinfo=timezone.utc), catchup=False, max_active_runs=1)
def gated_models() -> None:
    assets = [Asset(unique_id) for product in PRODUCTS for unique_id in product["published"]]

    # A failed test fails its model's task, and it is this task that says what that means.
    @task(trigger_rule="all_done", outlets=assets, retries=2, retry_delay=timedelta(minutes=10))
    def enforce() -> None:
        command = [BIN / "dbt-gate", "enforce", "--results", results_of(get_current_context()), "--target", TARGET, "--no-followers"]
        done = subprocess.run([*command, "--format", "json"], cwd=PROJECT, stdout=subprocess.PIPE, check=False)
        report = json.loads(done.stdout)
        summary = report.get("error") or " ".join(f"{each['name']}: {each['message']}" for each in report["products"])
        if done.returncode == 1:
            # The same rows would be held again, so this does not retry.
            raise AirflowFailException(summary)
        if done.returncode:
            raise RuntimeError(summary)
        print(summary)

    published = a_task_for_each("build") >> enforce()
    if any(product["followers"] for product in PRODUCTS):
        published >> a_task_for_each("followers")


gated_models()
