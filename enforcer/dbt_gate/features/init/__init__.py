"""`init` with models: profile them, and draft the YAML that gates them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from dbt_gate.dbt.declared import DeclaredModel, declared_model, parsed_folders
from dbt_gate.dbt.project import Project
from dbt_gate.dbt.selection import Selection
from dbt_gate.errors import GateError, unknown
from dbt_gate.facts.product import Model
from dbt_gate.facts.tables import Column
from dbt_gate.features.init import names
from dbt_gate.features.init.draft import Draft, DraftTest
from dbt_gate.features.init.grain import suggest_grain
from dbt_gate.features.init.profile import MOST_COLUMNS, Profiler
from dbt_gate.features.init.quoting import is_plain
from dbt_gate.features.init.references import suggest_references
from dbt_gate.features.init.settings import suggest_config, where_to_put, window_column
from dbt_gate.features.init.setup import lacks_macro_file
from dbt_gate.features.init.values import RARE, has_few_values, suggest_rules
from dbt_gate.session import Session

ONLY_TODAY = "It says what is true today: keep what must always be."


@dataclass(frozen=True)
class Scaffold:
    header: list[str]
    drafts: list[Draft]
    #: Read of all the models together.
    rows: int
    #: Why, for each model that has no draft.
    left_out: list[str]
    #: The models that have an entry already, and the folders in which a second one would stop dbt from parsing.
    described: list[str]
    parsed_folders: list[Path]


@dataclass(frozen=True)
class _Drafted:
    declared: DeclaredModel
    draft: Draft
    rows: int
    #: A sentence on the rows that were read.
    source: str


def named_models(project: Project, wanted: Sequence[str]) -> list[str]:
    models = [node for node in project.graph.nodes.values() if node.id.startswith("model.")]
    for name in wanted:
        if not any(name.lower() in (node.id.lower(), node.label.lower(), node.selector.lower()) for node in models):
            raise unknown("model", name, (node.label for node in models))
    return list(dict.fromkeys(project.find(name).id for name in wanted))


def selected_models(project: Project, select: Sequence[str], exclude: Sequence[str]) -> list[str]:
    """The project's own, parents first. It runs dbt, so call it before connecting."""
    chosen = Selection(project, (), {"select": select, "exclude": exclude, "selector": None}).nodes()
    own = frozenset(id for id in chosen if id.startswith("model.") and declared_model(project, id).own)
    if not own:
        listing = project.graph.command("ls --select SELECTOR", program="dbt")
        raise GateError(f"`{' '.join(select)}` selects none of the project's models. `{listing}` shows what a selector gives.")
    return project.graph.in_build_order(own)


def scaffold(session: Session, ids: Sequence[str], limit: int) -> Scaffold:
    """One model is a product of its own. Several are published with the others of their folder."""
    project = session.project
    drafted: dict[str, _Drafted] = {}
    left_out = []
    for declared in (declared_model(project, id) for id in ids):
        if declared.name in drafted:
            left_out.append(f"{project.graph.nodes[declared.id].label} shares its entry with another version of {declared.name}.")
            continue
        product = declared.name if len(ids) == 1 else (project.graph.project_name, *declared.folders)[-1]
        try:
            drafted[declared.name] = _draft(session, declared, product, limit)
        except GateError as error:
            left_out.append(str(error))
    if not drafted:
        raise GateError(" ".join(left_out))

    found = list(drafted.values())
    if len(ids) == 1:
        header = [f"{found[0].source} {ONLY_TODAY}", where_to_put(found[0].declared)]
    else:
        header = [f"A draft for each model. {ONLY_TODAY}", *(f"Left out: {why}" for why in left_out)]
        for each in found:
            each.draft.notes[:0] = [each.source, *([where_to_put(each.declared)] if each.declared.yaml_file else [])]
    if lacks_macro_file(project):
        header.append("A project that publishes needs the macro file. `dbt-gate init`, without a model, writes it.")
    described = [each.declared.name for each in found if each.declared.yaml_file]
    return Scaffold(header, [each.draft for each in found], sum(each.rows for each in found), left_out, described, parsed_folders(project))


def _draft(session: Session, declared: DeclaredModel, product: str, limit: int) -> _Drafted:
    project, model = session.project, session.project.model(declared.id)
    table = project.own_table(model.id)
    program, verb = ("dbt-gate", "build") if model.node.published else ("dbt", "run")
    build = project.graph.command(f"{verb} --select +{model.node.selector}", program)
    if model.node.materialized == "ephemeral":
        raise GateError(f"{model.label} is ephemeral, so it has no table to profile. Build it as a view or a table first.")
    if not session.engine.exists(table):
        raise GateError(f"{model.label} is not built in the target {project.target}. Run: {build}")
    profiler = Profiler(session.engine, table.sql, project.dialect.columns_of(table), limit)
    guessed_from, spreads = profiler.spreads()
    if not guessed_from:
        raise GateError(f"{model.label} has no rows, so there is nothing to learn from. Run this on real data first: {build}")

    prohibited = prohibited_columns(project, profiler.columns)
    spreads = [each for each in spreads if each.column.name not in prohibited and is_plain(each.column.name)]
    present = tests_present(project, model)
    stated_keys = [list(declared.unique_key), *([name] for name in present.get("unique", ()))]
    grain = None if "grain" in present else suggest_grain(profiler, declared.name, spreads, stated_keys)
    key = grain.arguments["key"] if grain and grain.active else []
    day = window_column(declared, profiler.columns)
    config, notes = suggest_config(model, declared, product, day)
    gated = declared.can_be_flagged
    not_null = [*map(str.lower, key), *present.get("not_null", ())]
    rows, rules = suggest_rules(profiler, spreads, not_null, present.get("accepted_values", ()))
    unchecked = [each.column for each in spreads if each.column.name.lower() not in present.get("relationships", ())]

    tests = [grain, privacy_test(profiler.columns, prohibited), cap_test(day) if gated else None]
    draft = Draft(declared.name, config=config, notes=notes, rules=[] if "row_rules" in present else rules)
    draft.tests = [test for test in tests if test and test.name.removeprefix("dbt_gate.") not in present]
    draft.tests += suggest_references(project, profiler, model.node, unchecked, gated)
    if not grain and "grain" not in present:
        notes.append("No id, day or label, alone or with up to two others, identifies a row. If you know the key, add dbt_gate.grain.")
    if gated and (promotable := sorted(present.keys() & {"not_null", "accepted_values"})):
        notes.append(f"Its {' and '.join(promotable)} tests hold the batch. `gate_on_fail: quarantine` in one's meta sets its rows aside.")
    if unlisted := [each.column.name for each in spreads if has_few_values(each) and not names.is_label(each.column.name)]:
        notes.append(f"These have few values, which are not shown in case they are personal: {', '.join(unlisted)}.")
    if len(profiler.columns) > MOST_COLUMNS:
        notes.append(f"Only the first {MOST_COLUMNS} columns were profiled.")

    read = f"the first {rows:,} rows of {table.label} (--rows reads more)" if rows >= limit else f"all {rows:,} rows of {table.label}"
    return _Drafted(declared, draft, rows, f"Drafted from {read}.")


def tests_present(project: Project, model: Model) -> dict[str, list[str]]:
    """Each test that the model has, with the columns that it is on."""
    present: dict[str, list[str]] = {}
    for test in project.graph.tests_on([model.id]):
        present.setdefault(test.check, []).append(test.column or "")
    return present


def prohibited_columns(project: Project, columns: Sequence[Column]) -> list[str]:
    listed = project.dialect.call("prohibited_names", [])
    return [column.name for column in columns if project.dialect.call("name_letters", column.name) in listed]


def privacy_test(columns: Sequence[Column], prohibited: Sequence[str]) -> DraftTest:
    personal = [column.name for column in columns if names.is_personal(column.name) and column.name not in prohibited]
    found = f"This fails until the model drops: {', '.join(prohibited)}." if prohibited else "No column has a payment name."
    advice = f" These look personal: {', '.join(personal)}. To keep one out, drop it from the model and list it in `fields`."
    return DraftTest(
        "dbt_gate.prohibited_fields", f"{found} Each build also searches for card numbers and tokens.{advice if personal else ''}"
    )


def cap_test(day: str | None) -> DraftTest:
    evidence = "No row that was read breaks a rule that is active here. Up to this share may be set aside; more holds the batch."
    return DraftTest("dbt_gate.quarantine_cap", evidence, {"max_rate": RARE} | ({"day": day} if day else {}))
