"""A gated project as Dagster's assets. `gated(...)` stands where an ungated one has `.stream()`."""

import os
from collections.abc import Iterator
from pathlib import Path

import dagster as dg
from dagster_dbt import DbtCliResource, DbtProject, dbt_assets

from dbt_gate.dagster import gated

project = DbtProject(Path(os.environ.get("DBT_GATE_PROJECT", "/opt/dbt")))


# Two builds of one project would overwrite each other's batches: give this pool a limit of 1.
@dbt_assets(manifest=project.manifest_path, retry_policy=dg.RetryPolicy(max_retries=2, delay=600), pool="dbt")
def models(context: dg.AssetExecutionContext, dbt: DbtCliResource) -> Iterator[object]:
    yield from gated(dbt.cli(["build"], context=context))


defs = dg.Definitions(assets=[models], resources={"dbt": DbtCliResource(project)})
