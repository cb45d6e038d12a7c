"""Read run_results.json and the manifest beside it."""

import hashlib
import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path

from dbt_gate.dbt.safe_errors import safe_parts_of_dbt_error, text_if_made_up
from dbt_gate.errors import GateError
from dbt_gate.facts import Json
from dbt_gate.facts.evidence import Result
from dbt_gate.facts.graph import Graph, Node, TestNode
from dbt_gate.facts.stamp import Mark
from dbt_gate.facts.stored import decoded
from dbt_gate.facts.window import moment

#: Without a run to read, its target is unknown.
BUILD = "`dbt build --target TARGET`"
RESULTS = "run_results.json"
COMMANDS_THAT_RUN = ("build", "run", "test", "seed", "snapshot")
MEANING_OF_A_TEST = ("severity", "where", "error_if", "warn_if", "fail_calc", "limit")
RUN_NOTE = re.compile(r"/\* dbt_gate_run (\{.*?\}) \*/")
MARK = re.compile(r"/\* dbt_gate (\{.*?\}) \*/")
#: What dbt 2 puts around the package's refusal.
DBT_2_REFUSAL = re.compile(
    r"\A(?:Error executing materialization|Failed to )[^\n]*?invalid operation: "
    r"(?:Compilation Error for \S+ from [^\n:]+: )?(dbt_gate: .*?)(?:\n\s*\(in .*)?\Z",
    re.DOTALL,
)
#: Where the options are that run_results.json lacks or blurs, if the enforcer started the run.
NOTED_OPTIONS = "dbt_gate/options.json"
REFUSAL = re.compile(r"^\s*dbt_gate: (.+)$", re.MULTILINE)


@dataclass(frozen=True)
class Invocation:
    """One dbt invocation."""

    invocation_id: str
    started_at: datetime
    args: Json
    results: Mapping[str, Result]
    #: The tables that its nodes' names meant.
    relations: Mapping[str, str | None] = field(default_factory=dict)
    #: The SQL that each test and each model ran.
    compiled: Mapping[str, str] = field(default_factory=dict)
    by_dbt_2: bool = False

    @property
    def trial(self) -> str | None:
        """The option that makes it unfit to publish from."""
        deferred = self.args.get("defer") and self.args.get("favor_state")
        flags = {"--empty": self.args.get("empty"), "--sample": self.args.get("sample"), "--favor-state": deferred}
        return next((flag for flag, used in flags.items() if used), None)


def read_runs(folder: Path, more: Sequence[Path] = ()) -> list[Invocation]:
    """The run in dbt's target folder and those in `more`, oldest first. A folder stands for each run_results.json below it."""
    files = [file for path in more for file in _results_in(path)]
    if (folder / RESULTS).exists() or not more:
        files.append(folder / RESULTS)
    runs = [with_manifest(read_run(file), file.with_name("manifest.json")) for file in files]
    ran = [run for run in runs if run.args.get("which") in COMMANDS_THAT_RUN]
    if not ran:
        raise GateError(f"run_results.json is from `dbt {runs[-1].args.get('which')}`, which builds and tests nothing. Run {BUILD}.")
    return sorted(ran, key=lambda run: run.started_at)


def _results_in(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    if found := sorted(path.rglob(RESULTS)):
        return found
    raise GateError(f"There is no {RESULTS} in {path}, or in any folder below it.")


def read_json(path: Path) -> Json:
    try:
        return dict(json.loads(path.read_bytes()))
    except FileNotFoundError:
        raise GateError(f"{path} is missing. Run {BUILD} first, or point --target-path at its artifacts.") from None
    except OSError as error:
        raise GateError(f"{path} cannot be read: {error.strerror}.") from None
    except (ValueError, TypeError):
        raise GateError(f"{path} is cut short or is not dbt's JSON. Run {BUILD} again.") from None


def read_run(path: Path) -> Invocation:
    stored = read_json(path)
    try:
        metadata = stored["metadata"]
        if not metadata["dbt_schema_version"].endswith("/run-results/v6.json"):
            raise GateError(f"{path} is not the run_results.json of dbt 1.10.8 or later. Run {BUILD} with one.")
        ended = moment(metadata["generated_at"])
        results = {entry["unique_id"]: read_result(entry, metadata["invocation_id"], ended) for entry in stored["results"]}
        return Invocation(
            metadata["invocation_id"],
            moment(metadata.get("invocation_started_at") or min((result.started_at for result in results.values()), default=ended)),
            dict(stored["args"]) | _noted_options(path.parent, metadata["invocation_id"]),
            results,
            {entry["unique_id"]: entry["relation_name"] for entry in stored["results"] if entry.get("relation_name")},
            {entry["unique_id"]: entry.get("compiled_code") or "" for entry in stored["results"]},
            is_of_dbt_2(stored),
        )
    except (KeyError, TypeError, ValueError, AttributeError):
        raise GateError(f"{path} is not a whole run_results.json. Run {BUILD} again.") from None


def note_options(folder: Path, invocation_id: str, options: Json) -> None:
    file = folder / NOTED_OPTIONS
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(json.dumps({invocation_id: options}), encoding="utf-8")


def _noted_options(folder: Path, invocation_id: str) -> Json:
    file = folder / NOTED_OPTIONS
    return dict(read_json(file).get(invocation_id, {})) if file.is_file() else {}


def is_of_dbt_2(artifact: Json) -> bool:
    return not str(artifact["metadata"].get("dbt_version", "1.")).startswith("1.")


def manifest_if_of_dbt_2(path: Path) -> Json | None:
    """A manifest of dbt 1 is large and of no use here."""
    with suppress(GateError):
        return read_json(path) if re.search(rb'"dbt_version": ?"(?!1\.)', _start_of(path)) else None
    return None


def _start_of(manifest: Path) -> bytes:
    """A manifest begins by saying what wrote it."""
    with suppress(OSError), manifest.open("rb") as file:
        return file.read(1000)
    return b""


def read_result(entry: Json, invocation_id: str, run_ended: datetime) -> Result:
    times = [moment(step[end]) for step in entry["timing"] for end in ("started_at", "completed_at") if step.get(end)]
    finished = max(times, default=run_ended)
    return Result(
        id=entry["unique_id"],
        invocation_id=invocation_id,
        status=entry["status"],
        started_at=min(times, default=run_ended),
        finished_at=finished,
        failures=int(entry.get("failures") or 0),
        mistakes=refusals_in(entry.get("message") or ""),
        marks=marks_in(entry.get("compiled_code") or ""),
        last_failure=(finished, invocation_id) if entry["status"] == "fail" else None,
    )


def marks_in(sql: str) -> tuple[Mark, ...]:
    return tuple(decoded(Mark, text, "A dbt_gate comment in compiled SQL") for text in dict.fromkeys(MARK.findall(sql)))


def refusals_in(error: str) -> tuple[str, ...]:
    """What can be shown of a dbt error: the package's own words, dbt's hint about a ref(), or a database's words that quote no row."""
    if " Error" in error and not REFUSAL.search(error) and (whole := text_if_made_up(error)):
        return (f"{whole}.",)
    if refusal := DBT_2_REFUSAL.search(error):
        return tuple(REFUSAL.findall(refusal[1]))
    if not error.lstrip().startswith("Compilation Error"):
        return safe_parts_of_dbt_error(error)
    hints = re.findall(r"^\s*(-- depends_on: .+)$", error, re.MULTILINE)
    return (*REFUSAL.findall(error), *(f"A ref() must be a parent of the model. Add this line to it: {hint}" for hint in hints))


def with_manifest(run: Invocation, path: Path) -> Invocation:
    """Add how the tests were defined as they ran, if this is the run's own manifest."""
    if not run.by_dbt_2 and run.invocation_id.encode() not in _start_of(path):
        return run
    manifest = read_json(path)
    try:
        if manifest["metadata"]["invocation_id"] != run.invocation_id:
            raise GateError(f"A later dbt command has overwritten {path}, and dbt 2 keeps a run's SQL only there. Run {BUILD} again.")
        nodes = manifest["nodes"] | manifest["sources"]
        if run.by_dbt_2:
            run = _completed(run, manifest, path.parent)
        results = {
            name: replace(result, definition=definition_of(nodes[name]["raw_code"], nodes[name]["config"]))
            for name, result in run.results.items()
            if name.startswith("test.")
        }
        relations = {name: node.get("relation_name") for name, node in nodes.items()}
    except (KeyError, TypeError):
        raise GateError(f"{path} is not a whole manifest. Run {BUILD} again.") from None
    return replace(run, results={**run.results, **results}, relations=relations)


def _completed(run: Invocation, manifest: Json, folder: Path) -> Invocation:
    """dbt 2 has the run's start and the compiled SQL in its manifest alone, and its options nowhere."""
    compiled = {name: manifest["nodes"].get(name, {}).get("compiled_code") or "" for name in run.results}
    return replace(
        run,
        started_at=moment(manifest["metadata"].get("invocation_started_at") or run.started_at),
        results={name: replace(result, marks=marks_in(compiled[name])) for name, result in run.results.items()},
        compiled=compiled,
        args=run.args if "target" in run.args else run.args | _options_in_sql(run, manifest, folder),
    )


def _options_in_sql(run: Invocation, manifest: Json, folder: Path) -> Json:
    """What the package's `run_note` wrote, in a test's compiled SQL or in the script of a gated model."""
    for name in (name for name in run.results if name in manifest["nodes"]):
        node = manifest["nodes"][name]
        script = folder / "run" / node["package_name"] / node["original_file_path"]
        has_script = name.startswith("model.") and script.is_file()
        note = RUN_NOTE.search(script.read_text(encoding="utf-8") if has_script else node.get("compiled_code") or "")
        if note and (options := json.loads(note[1]).get(run.invocation_id)):
            return dict(options)
    return {}


def definition_of(raw_code: str, config: Mapping[str, object]) -> str:
    meaning = [raw_code, *(str(config.get(name)).lower() for name in MEANING_OF_A_TEST)]
    return hashlib.sha256(json.dumps(meaning).encode()).hexdigest()[:16]


def results_of(runs: Sequence[Invocation], graph: Graph, target: str) -> tuple[dict[str, Result], set[str]]:
    """The newest result of each node that the project still has, and the ids of those that are about other tables."""
    results: dict[str, Result] = {}
    foreign = set()
    for run in runs:
        for name, result in run.results.items():
            test = graph.any_test(name)
            if test is None and name not in graph.nodes:
                continue
            # dbt 2 lists an ephemeral model as skipped, where dbt 1 does not list it.
            if test is None and result.status == "skipped" and graph.nodes[name].materialized == "ephemeral":
                continue
            tables = [graph.nodes[node] for node in (test.subjects if test else [name])]
            if run.args.get("target", target) != target or any(run.relations.get(t.id, t.relation) != t.relation for t in tables):
                foreign.add(name)
                continue
            if run.trial:
                result = replace(result, doubt=f"is from a {run.trial} run, which never publishes", last_failure=None)
            elif test and (missed := _next_version_missed(test, result, run.compiled.get(name, ""), graph)):
                result = replace(result, doubt=f"judged the published {missed.label}, and not its next version", last_failure=None)
            if not test and not run.trial and run.args.get("full_refresh"):
                result = replace(result, refresh_asked_at=result.started_at)
            if test and test.unit:
                result = replace(result, definition=test.definition)
            results[name] = result.merged(results.get(name))
    return results, foreign - results.keys()


def _next_version_missed(test: TestNode, result: Result, sql: str, graph: Graph) -> Node | None:
    """A published subject that a test read by its own name, as it does where the project's `ref` is not routed."""
    if test.ours or not graph.followers.isdisjoint(test.reads):
        return None
    read_on_purpose = {mark.read for mark in result.marks}
    unquoted = re.sub(r'["`]', "", sql).lower()
    for node in (graph.nodes[subject] for subject in test.subjects if subject not in read_on_purpose):
        if (
            node.gated
            and node.next_version
            and node.next_version.label.lower() not in unquoted
            # A name that is a text by itself is a value, as where Elementary looks up a table's history.
            and re.search(rf"{re.escape(node.place)}\b(?!')", unquoted)
        ):
            return node
    return None
