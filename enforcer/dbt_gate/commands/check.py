"""The last step of a pull request's CI: all gate config, and the tests that ran. It publishes and records nothing."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from dbt_gate.commands.production import compare_with_production
from dbt_gate.dbt.artifacts import Invocation
from dbt_gate.dbt.project import Project
from dbt_gate.decide.builds import why_broken
from dbt_gate.decide.tests import HOLDING, finding_for, finding_from, why_row_uncounted
from dbt_gate.facts.evidence import Result
from dbt_gate.facts.impact import Impact
from dbt_gate.facts.verdict import Decision, Finding, Policy
from dbt_gate.ledger.evidence import read_evidence_rows, read_stamps
from dbt_gate.session import Session, check_vars


@dataclass(frozen=True)
class Checked:
    invocation_id: str | None
    mistakes: tuple[str, ...]
    #: Nodes that errored or were skipped.
    broken: tuple[str, ...] = ()
    findings: tuple[Finding, ...] = ()
    #: Tests that ran, and whose evidence cannot be trusted.
    doubts: tuple[str, ...] = ()
    #: What becomes of production's rows.
    impacts: tuple[Impact, ...] = ()

    @property
    def exit_code(self) -> int:
        if self.mistakes or self.broken or any(finding.outcome in HOLDING for finding in self.findings):
            return Decision.hold
        return Decision.undecided if self.doubts else Decision.publish


def config_mistakes(project: Project) -> tuple[str, ...]:
    graph = project.graph
    check_vars(project)
    nodes = {node for scope in graph.scopes.values() for node in scope.required}
    nodes |= {node.id for node in graph.nodes.values() if node.gated or node.published or project.has_gate_config(node.id)}
    mistakes = [mistake for node in sorted(nodes) for mistake in project.model(node).mistakes]
    tests = [test for test in graph.tests_on(graph.nodes) if test.enabled and (test.ours or project.has_gate_config(test.id))]
    mistakes += [mistake for test in tests for mistake in project.test(test).mistakes]
    return tuple(dict.fromkeys([*project.setup_mistakes, *mistakes]))


def unjudged_findings(project: Project) -> list[Finding]:
    """For the nodes whose flag does nothing, and whose readers get rows before any verdict."""
    findings = []
    for node in (node for node in project.graph.nodes.values() if node.left_to_dbt):
        verb = "keeps" if node.materialized in ("incremental", "snapshot") else "shows"
        kind = "Python model" if project.flat_node(node.id).get("language") == "python" else node.materialized.replace("_", " ")
        summary = f"{node.label} is a {kind}, which dbt builds whatever its flag says. It {verb} rows that have not been judged."
        findings.append(Finding(f"{node.id}/unjudged", "unjudged", node.label, "warn", 0, summary))
    return findings


def check(session: Session, runs: list[Invocation], state: Path | None, allow: frozenset[str]) -> Checked:
    """`state` holds production's manifest. By default it is the one that the run was given."""
    project, engine, graph = session.project, session.engine, session.project.graph
    results: Mapping[str, Result] = {name: result for run in runs for name, result in run.results.items()}
    tests = [project.test(graph.tests[name]) for name in sorted(results.keys() & graph.tests.keys())]
    rows = read_evidence_rows(engine, tests)
    stamps = read_stamps(engine, [project.model(node) for node in {test.node.subjects[0] for test in tests if test.rule}])

    findings, doubts = [], []
    for test in tests:
        result, row, stamp = results[test.id], rows.get(test.id), stamps.get(test.node.subjects[0])
        # A deferred model has no stamp here, and its promoted tests are then plain dbt tests.
        judged_by_dbt = result.broke or not test.rule or (test.rule.promoted and stamp is None)
        if not judged_by_dbt and (why := why_row_uncounted(test, result, row, stamp if row is None or row.build_id else None)):
            doubts.append(f"The test {test.node.check} on {test.model} {why}.")
        else:
            findings.append(finding_from(test, result, row, stamp, graph))
    for test_node in graph.tests.values():
        if not test_node.enabled:
            findings.append(finding_for(project.test(test_node), "warn", "This test is disabled, so its rule is not applied."))
    findings += unjudged_findings(project)
    state = state or _state_of(runs[-1])
    guards, impacts = compare_with_production(session, runs, state, Policy(allow=allow)) if state else ([], [])

    mistakes = config_mistakes(project)
    others = {name: result for name, result in results.items() if name not in graph.tests}
    broken = [
        text
        for name, result in others.items()
        if result.broke or result.status == "fail"
        for text in why_broken(graph.label_of(name), result)
        if text not in mistakes
    ]
    return Checked(runs[-1].invocation_id, mistakes, tuple(broken), (*findings, *guards), tuple(doubts), tuple(impacts))


def _state_of(run: Invocation) -> Path | None:
    given = run.args.get("defer_state") or run.args.get("state")
    folder = Path(run.args.get("project_dir") or "", given) if given else None
    return folder if folder and folder.is_dir() else None
