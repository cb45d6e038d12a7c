"""`dbt build` without the followers, and then all that follows a run."""

import os
from collections.abc import Iterator, Sequence, Set
from contextlib import contextmanager
from dataclasses import replace
from datetime import date
from pathlib import Path

from dbt_gate.commands.judge import Job, judge
from dbt_gate.dbt.artifacts import read_runs
from dbt_gate.dbt.building import dbt_build
from dbt_gate.dbt.invoke import build_options
from dbt_gate.dbt.location import Location
from dbt_gate.dbt.project import Project
from dbt_gate.dbt.selection import Selection
from dbt_gate.decide.allowances import is_allowed
from dbt_gate.errors import GateError
from dbt_gate.facts import Json
from dbt_gate.facts.verdict import Outcome, Policy
from dbt_gate.facts.window import DAY
from dbt_gate.following import buildable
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
    project = Project(location, keep_cache=True)
    arguments = _arguments(Selection(project, dbt_arguments, options), job)
    if allowed := _allowed_tests(project, job):
        project.location = location = replace(location, vars=location.vars | {"gate_allowed_tests": allowed})

    with _telling_the_package(job.policy):
        invocation_id = dbt_build(location, arguments, job.progress)
        runs = read_runs(location.artifacts, results)
        if runs[-1].invocation_id != invocation_id:
            raise GateError("This build wrote no run_results.json, so there is no evidence. Run it without --no-write-json.")
        project.after_dbt(runs[-1].started_at)
        return judge(project, runs, job, answers_for_all=True)


@contextmanager
def _telling_the_package(policy: Policy) -> Iterator[None]:
    """Its macro `was_asked` reads this."""
    asked = {"dry-run": policy.dry_run, "keep-held-rows": policy.keep_held_rows}
    os.environ[VARIABLE] = ",".join(option for option, is_asked in asked.items() if is_asked)
    try:
        yield
    finally:
        os.environ.pop(VARIABLE, None)


def _arguments(selection: Selection, job: Job) -> list[str]:
    """The user's, with the models that a changed rule needs, and without the followers of any model that is being built."""
    graph = selection.project.graph
    selected = selection.nodes() if selection.is_partial or graph.followers else set()
    is_trial = selection.options["empty"] or selection.options["sample"]
    with connected(selection.project, job.lock_timeout) as session:
        check_setup(session)
        added = _outdated_by_rules(session, selected) if selection.is_partial else set()
        built = (selected | added) & graph.nodes.keys()
        published = {node for node in built if graph.nodes[node].published}
        # Nothing is published after a trial, so where nobody reads yet, its followers are tried now.
        if is_trial and not job.policy.dry_run:
            published = set(current_publications(session.store, published))
        if not job.policy.dry_run:
            drop_empty_tables(session.store, graph, session.project.model)
        # A seed is built anew before the package is asked to build anything.
        if selection.options["full_refresh"] and any(node.published for node in graph.nodes.values()):
            session.engine.note_views(node.id for node in graph.nodes.values() if node.materialized == "seed")
    if added:
        job.progress(f"A rule has changed, so the selection gains: {' '.join(sorted(graph.nodes[node].selector for node in added))}")
    return selection.arguments_for(selected, added, buildable(graph, graph.built_after(published) & built))


def _allowed_tests(project: Project, job: Job) -> list[str]:
    """dbt must not skip the models below them. Those of other products fail as ever."""
    products = [project.product(name) for name in job.only] if job.policy.allow else []
    return sorted({test.id for product in products for test in product.tests if is_allowed(test, job.policy)})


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
