"""The config that gates a model, and what has to change in the project for it to apply."""

import re
from collections.abc import Sequence
from typing import Any

from dbt_gate.facts import Json
from dbt_gate.facts.product import Model
from dbt_gate.facts.tables import Column
from dbt_gate.features.init.grain import TIMES


def window_column(parsed: Any, columns: Sequence[Column]) -> str | None:
    """The column that the model's SQL passes to `in_window`, if the model has it under that name."""
    found = re.search(r"in_window\(\s*['\"](?:\w+\.)?(\w+)['\"]", parsed.raw_code)
    return next((each.name for each in columns if found and each.name.lower() == found[1].lower() and each.kind in TIMES), None)


def suggest_config(model: Model, parsed: Any, day: str | None, keyed: bool) -> tuple[Json, list[str]]:
    """`parsed` is the model in dbt's manifest."""
    node, notes = model.node, []
    meta: Json = {} if node.product else {"gate_product": parsed.name}
    if not model.owner:
        notes.append("Add `gate_owner` to meta: messages name the owner, and alerts are routed by it.")
    if node.gated:
        return {"meta": meta} if meta else {}, notes

    # Such a table holds history that one run does not rebuild, so `replace` would lose it.
    has_history = node.materialized == "incremental" or node.calls_in_window
    if has_history and not day and not keyed:
        notes.append("It builds a part of its rows each run and has no grain, so it stays as it is. Its tests still give a verdict.")
        return {"meta": meta} if meta else {}, notes
    publish = {"mode": "window", "column": day} if day else {"mode": "merge" if has_history else "replace"}
    notes.append("Readers move to the table of this name in the `curated` schema, which changes only when the tests pass.")
    if "materialized" in parsed.config_call_dict:
        notes.append(f"First remove `materialized` from config() in {parsed.original_file_path}, or it overrides this.")
    if node.materialized == "incremental":
        notes.append(
            "Change its is_incremental() filter to dbt_gate.watermark or dbt_gate.in_window, and keep its history "
            f"with `dbt-gate adopt {node.label} --target TARGET` before the first build."
        )
    return {"materialized": "gated", "meta": meta | {"gate_publish": publish}}, notes


def where_to_put(parsed: Any) -> str:
    if not parsed.patch_path:
        return f"Save this beside {parsed.original_file_path}, as {parsed.name}.yml."
    return (
        f"dbt takes one entry a model, and {parsed.patch_path.partition('://')[2]} has one for {parsed.name}. Paste the keys below into "
        "it. If it already has `config`, `data_tests` or `tests` beside its name, add to that: a second one would replace the first."
    )
