"""`dbt build` without the followers, and then all that follows a run."""

import os
from collections.abc import Sequence, Set
from dataclasses import replace
from datetime import date
from pathlib import Path
from unittest.mock import patch

from dbt_gate.commands.judge import Job, judge
from dbt_gate.dbt.artifacts import Invocation, read_runs
from dbt_gate.dbt.building import dbt_build
from dbt_gate.dbt.invoke import build_options
from dbt_gate.dbt.location import Location
from dbt_gate.dbt.project import Project
from dbt_gate.dbt.selection import Selection, exact_selectors
from dbt_gate.decide.allowances import is_allowed
from dbt_gate.enforce import refuse_unknown_allowances
from dbt_gate.errors import GateError
from dbt_gate.facts import Json
from dbt_gate.facts.graph import Graph, TestNode
from dbt_gate.facts.verdict import Outcome, Policy
from dbt_gate.facts.window import DAY
from dbt_gate.followers.ledger import buildable
from dbt_gate.ledger.evidence import read_stamps
from dbt_gate.ledger.leftovers import drop_empty_tables
from dbt_gate.ledger.publications import current_publications
from dbt_gate.session import Session, check_setup, connected

VARIABLE = "DBT_GATE_BUILD"


def day_vars(day: date) -> Json:
    return {"gate_start": str(day), "gate_end": str(day + DAY)}


def build(location: Location, dbt_arguments: Sequence[str], job: Job, results: Sequence[Path] = ()) -> Outcome:
    options = build_options([*location.dbt_options(), *dbt_arguments], lenient=bool(location.dbt))
    location = replace(location, profile=options["profile"], target=options["target"], vars=options["vars"])
    project = Project(location, build_options=options)
    allowed = _allowed_tests(project, job)
    # dbt skips what lies below a failing test. Ours can be told to warn, and the project's own are run afterwards.
    arguments, postponed = _arguments(Selection(project, dbt_arguments, options), job, {test.id for test in allowed if not test.ours})
    if ours := sorted({test.id for test in allowed if test.ours}):
        project.location = location = replace(location, vars=location.vars | {"gate_allowed_tests": ours})

    with patch.dict(os.environ, {VARIABLE: _asked_of_the_package(job.policy)}):
        invocation_id = dbt_build(location, project.manifest, arguments, job.progress)
        runs = read_runs(location.artifacts, results)
        if runs[-1].invocation_id != invocation_id:
            raise GateError("This build wrote no run_results.json, so there is no evidence. Run it without --no-write-json.")
        tests = [_run_tests(project, postponed, job)] if postponed else []
        project.after_dbt(runs[-1].started_at)
        return judge(project, [*runs[:-1], *tests, runs[-1]], job, answers_for_all=True)


def _run_tests(project: Project, tests: Set[str], job: Job) -> Invocation:
    folder = project.location.artifacts / "allowed"
    arguments = ["--select", *exact_selectors(project, tests), "--write-json"]
    dbt_build(replace(project.location, target_path=folder), project.parsed_again(), arguments, job.progress)
    return read_runs(folder)[-1]


def _asked_of_the_package(policy: Policy) -> str:
    """Its macro `was_asked` reads this."""
    asked = {"dry-run": policy.dry_run, "keep-held-rows": policy.keep_held_rows}
    return ",".join(option for option, is_asked in asked.items() if is_asked)


def _arguments(selection: Selection, job: Job, allowed: Set[str]) -> tuple[list[str], set[str]]:
    """The user's, with the models that they leave outdated, and without followers or `allowed` tests. Give the latter too."""
    graph = selection.project.graph
    selected = selection.nodes() if selection.is_partial or graph.followers or allowed else set()
    is_trial = selection.options["empty"] or selection.options["sample"]
    with connected(selection.project, job.lock_timeout) as session:
        check_setup(session)
        by_rules = _outdated_by_rules(session, selected) if selection.is_partial else set()
        added = by_rules | (_rest_of_products_above(graph, selected | by_rules) if selection.is_partial else set())
        built = (selected | added) & graph.nodes.keys()
        awaited = {node for node in built if graph.nodes[node].next_version}
        _refuse_too_large(session, built if selection.is_partial else graph.nodes.keys())
        # Nothing is published after a trial, so where nobody reads yet, its followers are tried now.
        if is_trial and not job.policy.dry_run:
            awaited = set(current_publications(session.store, awaited))
        if not job.policy.dry_run:
            drop_empty_tables(session.store, graph, session.project.model)
        # A seed is built anew before the package is asked to build anything.
        if selection.options["full_refresh"] and any(node.published for node in graph.nodes.values()):
            session.engine.note_views(node.id for node in graph.nodes.values() if node.materialized == "seed")
    for nodes, why in ((by_rules, "A rule has changed"), (added - by_rules, "A product above is built in part")):
        if nodes:
            job.progress(f"{why}, so the selection gains: {' '.join(sorted(graph.nodes[node].selector for node in nodes))}")
    postponed = selected & allowed
    return selection.arguments_for(selected, added, buildable(graph, graph.built_after(awaited) & built) | postponed), postponed


def _refuse_too_large(session: Session, built: Set[str]) -> None:
    project, graph = session.project, session.project.graph
    for name in graph.products_touched_by(built):
        scope = graph.scopes[name]
        tables = [project.own_table(node) for node in scope.own if graph.nodes[node].published]
        session.engine.refuse_too_large(name, tables, sum(test.ours for test in graph.tests_on(scope.required)))


def _allowed_tests(project: Project, job: Job) -> list[TestNode]:
    """The tests that --allow names, in the products that it is for. Another product's tests fail as usual."""
    products = [project.product(name) for name in job.only if job.policy.of(name).allow]
    refuse_unknown_allowances(products, job.policy)
    return [test.node for product in products for test in (*product.tests, *product.watched) if is_allowed(test, job.policy)]


def _rest_of_products_above(graph: Graph, selected: Set[str]) -> set[str]:
    """`+model` reaches into the products that it reads, which cannot be published without their models below those."""
    touched = graph.products_touched_by(selected & graph.nodes.keys())
    above = [graph.scopes[name] for name in touched if any(name in graph.products_read[other] for other in touched)]
    return buildable(graph, (node for scope in above for node in graph.with_descendants(scope.own & selected, scope.own))) - selected


def _outdated_by_rules(session: Session, selected: Set[str]) -> set[str]:
    """A changed rule selects its test and not its model, yet only a rebuild can apply it. Give such models, and what they feed."""
    project, graph = session.project, session.project.graph
    subjects = {graph.tests[name].subjects[0] for name in selected if name in graph.tests} - selected
    models = [project.model(node) for node in sorted(subjects) if graph.nodes[node].gated]
    stamps = read_stamps(session.engine, models)
    changed = [
        model.id
        for model in models
        if not selected.isdisjoint(model.rules) and (model.id not in stamps or stamps[model.id].fingerprints != model.fingerprints)
    ]
    required = {node for scope in graph.scopes.values() for node in scope.required}
    return graph.with_descendants(changed, required) - selected
