"""Run `dbt build`, and pass on those of its lines that cannot hold a row."""

import sys
from collections.abc import Callable, Sequence
from typing import Any

from dbt_gate.dbt.artifacts import refusals_in
from dbt_gate.dbt.invoke import build_options, invoke, last_invocation_id
from dbt_gate.dbt.location import Location

#: dbt events that hold names, counts and times, and no error text.
PROGRESS = {
    *("FoundStats", "LogModelResult", "LogSeedResult", "LogSnapshotResult", "LogTestResult", "LogHookEndLine"),
    *("StatsLine", "NoNodesForSelectionCriteria", "NothingToDo"),
}


def dbt_build(
    location: Location, arguments: Sequence[str], progress: Callable[[str], None], on_built: Callable[[str], None] = lambda _: None
) -> str:
    """Give the invocation's id. `on_built` gets each node that succeeds, as soon as it has."""
    given = [*location.dbt_options(), *arguments]
    # Without a level of its own, dbt's log file would fall silent along with its console.
    # These come last, since a --log-level of the user's would print the database's error text.
    logging = ["--log-level", "none", "--log-level-file", build_options(given)["log_level_file"]]
    colours = [] if sys.stderr.isatty() else ["--no-use-colors"]

    def on_event(event: Any) -> None:
        if event.info.name == "NodeFinished" and event.data.node_info.node_status == "success":
            on_built(event.data.node_info.unique_id)
        relay(event, progress)

    invoke(["build", *given, *logging, *colours], on_event)
    return last_invocation_id()


def relay(event: Any, progress: Callable[[str], None]) -> None:
    name, text = event.info.name, event.info.msg
    if name in PROGRESS or (name in ("LogStartLine", "SkippingDetails") and event.data.node_info.resource_type != "test"):
        progress(text.strip())
    elif name == "JinjaLogInfo" and text.startswith("dbt_gate: "):
        progress(text.removeprefix("dbt_gate: "))
    elif name == "NodeFinished" and event.data.run_result.status == "error":
        unsaid = f"{event.data.node_info.node_name} ended in an error. The text is in dbt's log, logs/dbt.log."
        refusals = refusals_in(event.data.run_result.message) or [unsaid]
        for line in refusals:
            progress(line)
