"""A gated night in Dagster, through the Python API: a partition is a day."""

import os

import dagster as dg

from dbt_gate.api import Decision, as_markdown, build

PROJECT = os.environ.get("DBT_GATE_PROJECT", "/opt/dbt")


# Two builds of one project would overwrite each other's batches: give this pool a limit of 1.
@dg.op(retry_policy=dg.RetryPolicy(max_retries=2, delay=600), pool="dbt")
def build_day(context: dg.OpExecutionContext) -> list[str]:
    outcome = build(day=context.partition_key, project_dir=PROJECT, profiles_dir=PROJECT)
    metadata = {"verdicts": dg.MetadataValue.md(as_markdown(outcome))}
    if outcome.exit_code:
        summary = outcome.error or " ".join([*(f"{each.product}: {each.message}" for each in outcome.verdicts), *outcome.troubles])
        # The same rows would be held again, so only an undecided run is retried.
        raise dg.Failure(summary, metadata, allow_retries=outcome.exit_code == Decision.undecided)
    context.add_output_metadata(metadata)
    return [verdict.product for verdict in outcome.verdicts]


@dg.op
def refresh_dashboards(context: dg.OpExecutionContext, products: list[str]) -> None:
    context.log.info(f"Published: {', '.join(products)}")


@dg.job(partitions_def=dg.DailyPartitionsDefinition(start_date="2026-01-01"))
def gated_night() -> None:
    refresh_dashboards(build_day())


defs = dg.Definitions(jobs=[gated_night], schedules=[dg.build_schedule_from_partitioned_job(gated_night, hour_of_day=5)])
