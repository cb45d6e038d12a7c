"""`dbt build`, then enforce."""

import json
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path
from typing import Any

from dbt_gate.dbt.artifacts import read_runs, refusals_in
from dbt_gate.dbt.invoke import SILENTLY, build_options, invoke, last_invocation_id
from dbt_gate.dbt.location import Location
from dbt_gate.enforce import enforce
from dbt_gate.errors import GateError
from dbt_gate.facts import Json
from dbt_gate.facts.verdict import Outcome, Policy
from dbt_gate.facts.window import DAY
from dbt_gate.ledger.evidence import read_stamps
from dbt_gate.session import LOCK_TIMEOUT, Session, open_session

#: dbt events that hold names, counts and times, and no error text.
PROGRESS = {
    *("FoundStats", "LogModelResult", "LogSeedResult", "LogSnapshotResult", "LogTestResult", "LogHookEndLine"),
    *("StatsLine", "NoNodesForSelectionCriteria", "NothingToDo"),
}


def day_vars(day: date) -> Json:
    return {"gate_start": str(day), "gate_end": str(day + DAY)}


def build(
    location: Location,
    dbt_arguments: Sequence[str],
    policy: Policy,
    *,
    only: Sequence[str] = (),
    results: Sequence[Path] = (),
    lock_timeout: timedelta = LOCK_TIMEOUT,
    progress: Callable[[str], None] = lambda _: None,
    complete_selection: bool = True,
    then: Callable[[Session, Outcome], None] = lambda *_: None,
) -> Outcome:
    options = build_options([*location.dbt_options(), *dbt_arguments])
    location = replace(location, profile=location.profile or options["profile"])
    arguments = list(dbt_arguments)
    if complete_selection and (options["select"] or options["selector"]):
        arguments = with_changed_rules(location, arguments, options, progress)

    # Without a level of its own, dbt's log file would fall silent along with its console.
    # These come last, since a --log-level of the user's would print the database's error text.
    logging = ["--log-level", "none", "--log-level-file", options["log_level_file"], *([] if sys.stderr.isatty() else ["--no-use-colors"])]
    invoke(["build", *location.dbt_options(), *arguments, *logging], lambda event: relay(event, progress))
    invocation_id = last_invocation_id()
    runs = read_runs(location.artifacts, results)
    if runs[-1].invocation_id != invocation_id:
        raise GateError("This build wrote no run_results.json, so there is no evidence. Run it without --no-write-json.")
    with open_session(location, runs[-1], lock_timeout) as session:
        outcome = enforce(session, runs, policy, only, progress)
        then(session, outcome)
    return outcome


def relay(event: Any, progress: Callable[[str], None]) -> None:
    name, text = event.info.name, event.info.msg
    if name in PROGRESS or (name in ("LogStartLine", "SkippingDetails") and event.data.node_info.resource_type != "test"):
        progress(text.strip())
    elif name == "JinjaLogInfo" and text.startswith("dbt_gate: "):
        progress(text.removeprefix("dbt_gate: "))
    elif name == "RunResultError" and event.data.node_info.node_status == "error":
        refusals = refusals_in(text) or [f"{event.data.node_info.node_name} ended in an error. The text is in dbt's log, logs/dbt.log."]
        for line in refusals:
            progress(line)


def with_changed_rules(location: Location, arguments: list[str], options: Json, progress: Callable[[str], None]) -> list[str]:
    """A changed rule selects its test and not its model, yet only a rebuild can apply it. Add such models, and what they feed."""
    chosen = [word for name in ("select", "exclude") for value in options[name] or () for word in (f"--{name}", *as_words(value))]
    chosen += [
        word
        for name in ("selector", "state", "indirect_selection")
        if options[name]
        for word in (f"--{name.replace('_', '-')}", str(options[name]))
    ]
    listed = invoke(
        ["ls", *location.dbt_options(), *chosen, "--output", "json", "--output-keys", "unique_id", "fqn", *SILENTLY, "--no-print"]
    )
    selected = {node["unique_id"]: ".".join(node["fqn"]) for node in map(json.loads, listed or ())}

    with open_session(location) as session:
        project, graph = session.project, session.project.graph
        tests = [graph.tests[name] for name in selected if name in graph.tests]
        subjects = {test.subjects[0] for test in tests} - selected.keys()
        models = [project.model(node) for node in sorted(subjects) if graph.nodes[node].gated]
        stamps = read_stamps(session.engine, models)
        changed = [
            model.id
            for model in models
            if model.rules.keys() & selected.keys() and (model.id not in stamps or stamps[model.id].fingerprints != model.fingerprints)
        ]
        required = {node for scope in graph.scopes.values() for node in scope.required}
        added = sorted(graph.nodes[node].selector for node in graph.with_descendants(changed, required) - selected.keys())
    if not added:
        return arguments
    progress(f"A rule has changed, so the selection gains: {' '.join(added)}")
    if options["selector"]:
        # dbt ignores --select beside --selector, so the selector is spelt out.
        place = next(n for n, word in enumerate(arguments) if word.split("=")[0] == "--selector")
        del arguments[place : place + (1 if "=" in arguments[place] else 2)]
        added += [f"fqn:{fqn}" for name, fqn in selected.items() if not name.startswith("source.")]
    return [*arguments, "--select", *added]


def as_words(value: str | Sequence[str]) -> Sequence[str]:
    return [value] if isinstance(value, str) else value
