"""examples/orchestration/cosmos_dag.py, run by Airflow in an environment of its own."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from chain import EXAMPLES, readers_have, write_chain
from workshop import ROOT

AIRFLOW = ROOT / ".venv-airflow/bin"


def test_the_assets_and_the_followers_wait_for_the_publish(duck, tmp_path):
    write_chain(duck)
    duck.write("gate.json", duck.gate("list").out)
    (tmp_path / "dags").mkdir()
    shutil.copy(EXAMPLES / "cosmos_dag.py", tmp_path / "dags")
    environment = os.environ | {
        "AIRFLOW_HOME": str(tmp_path),
        "AIRFLOW__CORE__LOAD_EXAMPLES": "False",
        "AIRFLOW__CORE__DAGBAG_IMPORT_TIMEOUT": "300",
        "AIRFLOW__COSMOS__ENABLE_TELEMETRY": "False",
        "AIRFLOW__COSMOS__CACHE_DIR": str(tmp_path / "cache"),
        "DBT_GATE_PROJECT": str(duck.folder),
        "DBT_GATE_BIN_FOLDER": str(Path(sys.executable).parent),
        "DBT_GATE_RESULTS": str(tmp_path / "results"),
        "DBT_TARGET": "dev",
    }

    def run(program, *arguments):
        done = subprocess.run([AIRFLOW / program, *arguments], env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def night():
        printed = run("python", Path(__file__).with_name("play_dag.py"), tmp_path / "dags")
        print(printed)
        return json.loads(printed.splitlines()[-1]), printed

    run("airflow", "db", "migrate")
    shown, _ = night()
    assert (shown["run"], shown["assets"]) == ("success", ["model.shop.orders", "model.shop.revenue"])
    assert sorted(shown["tasks"]) == [
        *("build.orders_model_build", "build.revenue_model_build", "build.staged_model_build"),
        *("enforce", "followers.board_model_build"),
    ]
    assert readers_have(duck) == ([1, 2], [(20,)], [(20,)])

    duck.sql("insert into raw.orders values (3, -5)")
    shown, printed = night()
    assert (shown["run"], shown["assets"], shown["retried"]) == ("failed", [], [])
    assert (shown["tasks"]["enforce"], shown["tasks"]["followers.board_model_build"]) == ("failed", "upstream_failed")
    assert "AirflowFailException: sales: " in printed
    assert readers_have(duck) == ([1, 2], [(20,)], [(20,)])
