"""Run `dbt build`, and pass on those of its lines that cannot hold a row."""

import json
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dbt_gate.dbt import outside, private, variables
from dbt_gate.dbt.artifacts import is_of_dbt_2, note_options, read_json, refusals_in
from dbt_gate.dbt.invoke import build_options, invoke, scrubbed
from dbt_gate.dbt.location import Location
from dbt_gate.dbt.private import last_invocation_id
from dbt_gate.errors import GateError
from dbt_gate.facts import Json

#: dbt events that hold names, counts and times, and no error text.
PROGRESS = {
    *("FoundStats", "LogModelResult", "LogSeedResult", "LogSnapshotResult", "LogTestResult", "LogHookEndLine"),
    *("StatsLine", "NoNodesForSelectionCriteria", "NothingToDo"),
}
#: The options of a run that the enforcer goes by afterwards, besides its vars.
NOTED = (
    *("project_dir", "profiles_dir", "profile", "target", "exclude", "exclude_resource_types", "full_refresh", "empty", "sample"),
    *("defer", "favor_state", "state", "defer_state", "threads", "store_failures", "fail_fast", "warn_error"),
)


@dataclass(frozen=True)
class _Listener:
    progress: Callable[[str], None]
    on_built: Callable[[str], None]

    def hear(self, name: str, text: str, field: Callable[[str, str], str]) -> None:
        """`field` gives a part of the event's data."""
        if name in PROGRESS or (name in ("LogStartLine", "SkippingDetails") and field("node_info", "resource_type") != "test"):
            self.progress(text.strip())
        elif name == "JinjaLogInfo" and text.startswith("dbt_gate: "):
            self.progress(text.removeprefix("dbt_gate: "))
        elif name == "NodeFinished" and field("node_info", "node_status") == "success":
            self.on_built(field("node_info", "unique_id"))

    def hear_error(self, node_name: str, message: str) -> None:
        for line in refusals_in(message) or [f"{node_name} ended in an error. The text is in dbt's log, logs/dbt.log."]:
            self.progress(line)


def dbt_build(
    location: Location,
    manifest: Any,
    arguments: Sequence[str],
    progress: Callable[[str], None],
    on_built: Callable[[str], None] = lambda _: None,
) -> str:
    """Give the invocation's id. `manifest` spares dbt its parse. `on_built` gets each node that succeeds, as soon as it has."""
    listener = _Listener(progress, on_built)
    return _build_outside(location, arguments, listener) if location.dbt else _build_here(location, manifest, arguments, listener)


def _build_here(location: Location, manifest: Any, arguments: Sequence[str], listener: _Listener) -> str:
    given = [*location.dbt_options(), *arguments]
    # Without a level of its own, dbt's log file would fall silent along with its console.
    # These come last, since a --log-level of the user's would print the database's error text.
    logging = ["--log-level", "none", "--log-level-file", build_options(given)["log_level_file"]]
    colours = [] if sys.stderr.isatty() else ["--no-use-colors"]

    def on_event(event: Any) -> None:
        if event.info.name == "MainReportVersion":
            private.renew_metadata(manifest)
        listener.hear(event.info.name, event.info.msg, lambda part, name: getattr(getattr(event.data, part), name))
        # A batch's error is in no result.
        if event.info.name == "GenericExceptionOnRun" and "dbt_gate: " in event.data.exc:
            listener.hear_error(event.data.node_info.node_name, event.data.exc.removeprefix("Exception on worker thread. "))
        if event.info.name == "NodeFinished" and event.data.run_result.status == "error":
            listener.hear_error(event.data.node_info.node_name, event.data.run_result.message)

    invoke(["build", *given, *logging, *colours], on_event, manifest)
    note_options(location.artifacts, last_invocation_id(), variables.as_recorded(location.vars, scrubbed))
    return last_invocation_id()


def _build_outside(location: Location, arguments: Sequence[str], listener: _Listener) -> str:
    def on_event(event: Json) -> None:
        info, data = event.get("info", {}), event.get("data", {})
        listener.hear(info.get("name", ""), info.get("msg", ""), lambda part, name: data.get(part, {}).get(name, ""))

    before = _results_in(location.artifacts)
    code, errors = outside.run(location, "build", arguments, on_event)
    written = _results_in(location.artifacts)
    is_new = written is not None and written != before
    # When dbt 2 stops before any node has run, its main thread writes an error for each.
    if code and not (is_new and written and any(result.get("thread_id") != "main" for result in written["results"])):
        raise GateError(f"`{location.dbt} build` stopped. {outside.why_stopped(location, errors)}")
    if written is None or not is_new:
        raise GateError("This build wrote no run_results.json, so there is no evidence. Run it without --no-write-json.")

    for result in written["results"]:
        if result["status"] == "error":
            listener.hear_error(result["unique_id"].split(".")[2], result.get("message") or "")
    invocation_id = str(written["metadata"]["invocation_id"])
    if is_of_dbt_2(written):
        note_options(location.artifacts, invocation_id, _options_of(location, arguments))
    return invocation_id


def _results_in(folder: Path) -> Json | None:
    with suppress(GateError):
        return read_json(folder / "run_results.json")
    return None


def _options_of(location: Location, arguments: Sequence[str]) -> Json:
    """As dbt 1 has them in run_results.json."""
    options = build_options([*location.dbt_options(), *arguments], lenient=True) | {"target": location.settings.target}
    given = {name: options[name] for name in NOTED if options.get(name)}
    return dict(json.loads(json.dumps(given, default=str))) | variables.as_recorded(location.vars, scrubbed)
