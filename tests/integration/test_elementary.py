"""Elementary's package beside ours. Its tests remember a table by its name, which has to be the model's own."""

import os
from pathlib import Path

import pytest
from workshop import MON, numbered

METRICS = "main_dw_elementary.data_monitoring_metrics"
TESTS = [{f"elementary.{name}": {"config": {"severity": "error"}}} for name in ("volume_anomalies", "schema_changes")]
EARLIER = {column: f"{column} - days * interval '1 day'" for column in ("bucket_end", "updated_at", "created_at")}


def invent_two_weeks_of_metrics(shop):
    values = EARLIER | {"id": "id || days", "metric_value": "3 + days % 2"}
    columns = [name for name, *_ in shop.shape(*METRICS.split("."))[1]]
    shop.sql(
        f"insert into {METRICS} select {', '.join(values.get(name, name) for name in columns)} from {METRICS}, generate_series(1, 13) days"
    )


@pytest.mark.long
def test_an_anomaly_test_without_a_timestamp_keeps_its_history(pg, dbt_utils):
    pg.install(
        "elementary", Path(os.environ.get("ELEMENTARY_PATH") or pytest.skip("ELEMENTARY_PATH does not name a copy of its dbt package"))
    )
    pg.install("dbt_utils", dbt_utils)
    flags = {"require_explicit_package_overrides_for_builtin_materializations": False}
    pg.settings(models={"elementary": {"+schema": "elementary"}}, flags=flags, vars={"disable_dbt_artifacts_autoupload": True})
    pg.table("facts", numbered(3), *TESTS, materialized="table", publish=True)
    assert pg.dbt("run", "--select", "elementary").code == 0

    assert pg.night(MON, "--select", "facts").code == 0
    invent_two_weeks_of_metrics(pg)
    assert pg.night(MON, "--select", "facts").code == 0

    pg.sql("insert into raw.facts select n, 1 from generate_series(4, 3000) n")
    verdict = pg.night(MON, "--select", "facts")["facts"]
    assert verdict.decision == "hold" and "volume_anomalies" in verdict["message"]
    assert pg.ids("facts") == [1, 2, 3]
