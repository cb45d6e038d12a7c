"""Build followers with dbt, in a folder of their own, so that the judged run's artifacts stay as they were."""

import json
import shlex
from collections.abc import Callable, Iterable, Set
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from dbt_gate.dbt import variables
from dbt_gate.dbt.artifacts import Invocation, read_runs
from dbt_gate.dbt.building import dbt_build
from dbt_gate.dbt.invoke import scrubbed
from dbt_gate.dbt.project import Project
from dbt_gate.dbt.selection import as_option, left_out_by, selectors_of, words_of
from dbt_gate.errors import GateError
from dbt_gate.facts.graph import Graph
from dbt_gate.facts.window import moment, real_now

#: The judged run's options that hold for its followers too.
SWITCHES = ("defer", "store_failures", "fail_fast", "warn_error")
VALUES = {"threads": "--threads", "state": "--state", "defer_state": "--defer-state", "exclude_resource_types": "--exclude-resource-type"}


def build_followers(
    project: Project, ready: Set[str], waiting: Set[str], full_refresh: bool, judged: Invocation | None, progress: Callable[[str], None]
) -> Invocation:
    """The tests that also read a `waiting` follower are left out with it."""
    if project.on_dbt_2 and not project.location.dbt:
        raise GateError("dbt 2 builds this project, so its followers need it too. Name it with --dbt or DBT_GATE_DBT.")
    graph, folder = project.graph, _folder(project)
    folder.mkdir(parents=True, exist_ok=True)
    arguments = [*as_option("--select", selectors_of(graph, ready)), *as_option("--exclude", selectors_of(graph, waiting))]
    arguments += _options_like(judged, graph) if judged else []
    arguments += ["--full-refresh"] if full_refresh else []

    with _notes(project).open("w", encoding="utf-8", buffering=1) as notes:

        def note(node: str) -> None:
            notes.write(json.dumps([project.target, node, real_now().isoformat()]) + "\n")

        try:
            dbt_build(replace(project.location, target_path=folder), project.parsed_again(), [*arguments, "--write-json"], progress, note)
        finally:
            project.after_dbt()
    return read_runs(folder)[-1]


def built_lately(project: Project) -> dict[str, datetime]:
    """The followers that the last such build finished. A kill leaves no run_results.json, and none may be built twice."""
    built = {}
    with suppress(FileNotFoundError, ValueError):
        for line in _notes(project).read_text(encoding="utf-8").splitlines():
            target, node, at = json.loads(line)
            if target == project.target:
                built[node] = moment(at)
    return built


def command_for(project: Project, selectors: Iterable[str], full_refresh: bool) -> str:
    """The dbt command with which a person would do the same."""
    words = ["build", "--select", *sorted(selectors)]
    words += ["--full-refresh"] if full_refresh else []
    words += ["--vars", variables.as_option(project.location.vars).strip()] if project.location.vars else []
    return scrubbed(project.graph.command(shlex.join(words), program="dbt"))


def _options_like(run: Invocation, graph: Graph) -> list[str]:
    ours = set(selectors_of(graph, left_out_by(run, graph)))
    options = as_option("--exclude", [word for word in words_of(run.args.get("exclude")) if word not in ours])
    options += [f"--{name.replace('_', '-')}" for name in SWITCHES if run.args.get(name)]
    return options + [word for name, flag in VALUES.items() for word in as_option(flag, run.args.get(name))]


def _folder(project: Project) -> Path:
    return project.location.artifacts / "followers"


def _notes(project: Project) -> Path:
    return _folder(project) / "built.jsonl"
