"""In Airflow's environment: run a DAG once, and print each task's state and the Assets that it updated."""

import json
import sys
from datetime import timedelta

from airflow.dag_processing.dagbag import DagBag
from airflow.models.asset import AssetEvent
from airflow.utils.session import create_session
from sqlalchemy import select

(dag,) = DagBag(sys.argv[1]).dags.values()
for task in dag.tasks:
    task.retry_delay = timedelta(0)
run = dag.test()
with create_session() as session:
    assets = sorted(event.asset.name for event in session.scalars(select(AssetEvent).where(AssetEvent.source_run_id == run.run_id)))
    tasks = run.get_task_instances(session=session)
    states, retried = {task.task_id: task.state for task in tasks}, [task.task_id for task in tasks if task.try_number > 1]
print("\n" + json.dumps({"run": run.state, "tasks": states, "assets": assets, "retried": retried}))
