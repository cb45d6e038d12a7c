"""A gated night in Airflow 3. dbt-gate runs as a command, so that dbt can have an environment of its own."""

import json
import os
import subprocess
from datetime import datetime, timedelta, timezone

from airflow.sdk import dag, get_current_context, task
from airflow.sdk.exceptions import AirflowFailException
from airflow.timetables.trigger import CronTriggerTimetable

DBT_GATE = os.environ.get("DBT_GATE_BIN", "dbt-gate")
PROJECT = os.environ.get("DBT_GATE_PROJECT", "/opt/dbt")


@dag(
    schedule=CronTriggerTimetable("0 5 * * *", timezone="UTC"),
    start_date=datetime(2026, 1, 1, tzinfo=timezone.utc),
    catchup=False,
    # Two builds of one project would overwrite each other's batches.
    max_active_runs=1,
)
def gated_night() -> None:
    @task(retries=2, retry_delay=timedelta(minutes=10))
    def build() -> list[str]:
        run = get_current_context()["dag_run"]
        day = (run.logical_date or run.run_after).date() - timedelta(days=1)
        command = [DBT_GATE, "build", "--day", str(day), "--format", "json"]
        done = subprocess.run(command, cwd=PROJECT, stdout=subprocess.PIPE, check=False)
        report = json.loads(done.stdout)
        summary = report.get("error") or " ".join(f"{each['name']}: {each['message']}" for each in report["products"])
        if done.returncode == 1:
            # The same rows would be held again, so this does not retry.
            raise AirflowFailException(summary)
        if done.returncode != 0:
            raise RuntimeError(summary)
        return [each["name"] for each in report["products"]]

    @task
    def refresh_dashboards(products: list[str]) -> None:
        print(f"Published: {', '.join(products)}")

    refresh_dashboards(build())


gated_night()
