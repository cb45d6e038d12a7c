"""`init`: profile a built model, and draft the YAML that gates it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dbt_gate.dbt.project import Project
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
from dbt_gate.features.init.values import RARE, has_few_values, suggest_rules
from dbt_gate.session import Session


@dataclass(frozen=True)
class Scaffold:
    header: list[str]
    draft: Draft
    rows: int
    #: If the model already has an entry, the folders in which a second one would stop dbt from parsing.
    keep_out_of: list[Path]


def scaffold(session: Session, name: str, limit: int) -> Scaffold:
    project, model = session.project, built_model(session, name)
    parsed, table = project.manifest.nodes[model.id], project.own_table(model.id)
    profiler = Profiler(session.engine, table.sql, project.dialect.columns_of(table), limit)
    guessed_from, spreads = profiler.spreads()
    if not guessed_from:
        raise GateError(f"{model.label} has no rows, so there is nothing to learn from. Build it on real data first.")
    prohibited = prohibited_columns(project, profiler.columns)
    spreads = [each for each in spreads if each.column.name not in prohibited and is_plain(each.column.name)]
    present = tests_present(project, model)

    grain = None if "grain" in present else suggest_grain(profiler, parsed.name, spreads, declared_keys(parsed, present))
    key = grain.arguments["key"] if grain and grain.active else []
    day = window_column(parsed, profiler.columns)
    config, notes = suggest_config(model, parsed, day, keyed=bool(key) or "grain" in present)
    gated = model.node.gated or "materialized" in config
    not_null = [*map(str.lower, key), *present.get("not_null", ())]
    rows, rules = suggest_rules(profiler, spreads, not_null, present.get("accepted_values", ()))
    unchecked = [each.column for each in spreads if each.column.name.lower() not in present.get("relationships", ())]

    tests = [grain, privacy_test(profiler.columns, prohibited), cap_test(day) if gated else None]
    draft = Draft(parsed.name, config=config, notes=notes, rules=[] if "row_rules" in present else rules)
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
    header = [f"Drafted from {read}. It says what is true today: keep what must always be.", where_to_put(parsed)]
    folders = [project.location.root / folder for folder in project.adapter.config.all_source_paths]
    return Scaffold(header, draft, rows, folders if parsed.patch_path else [])


def built_model(session: Session, name: str) -> Model:
    project = session.project
    models = [node for node in project.graph.nodes.values() if node.id.startswith("model.")]
    if not any(name.lower() in (node.id.lower(), node.label.lower(), node.selector.lower()) for node in models):
        raise unknown("model", name, (node.label for node in models))
    model = project.find(name)
    if model.node.materialized == "ephemeral":
        raise GateError(f"{model.label} is ephemeral, so it has no table to profile. Build it as a view or a table first.")
    if not session.engine.exists(project.own_table(model.id)):
        run = project.graph.command(f"run --select +{model.node.selector}", program="dbt")
        raise GateError(f"{model.label} is not built in the target {project.target}. Run: {run}")
    return model


def tests_present(project: Project, model: Model) -> dict[str, list[str]]:
    """Each generic test that the model has, with the columns that it is on."""
    present: dict[str, list[str]] = {}
    for test in project.graph.tests_on([model.id]):
        if metadata := getattr(project.manifest.nodes.get(test.id), "test_metadata", None):
            present.setdefault(test.check, []).append(str(metadata.kwargs.get("column_name", "")).strip('"`').lower())
    return present


def declared_keys(parsed: Any, present: dict[str, list[str]]) -> list[list[str]]:
    key = parsed.config.unique_key or []
    return [[key] if isinstance(key, str) else list(key), *([name] for name in present.get("unique", ()))]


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
