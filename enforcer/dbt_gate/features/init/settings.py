"""The config that gates a model, and where it goes."""

import re
from collections.abc import Sequence

from dbt_gate.dbt.declared import DeclaredModel
from dbt_gate.facts import Json
from dbt_gate.facts.product import Model
from dbt_gate.facts.tables import Column
from dbt_gate.features.init.grain import TIMES


def window_column(declared: DeclaredModel, columns: Sequence[Column]) -> str | None:
    """The column that the model's SQL passes to `in_window`, if the model has it under that name."""
    found = re.search(r"in_window\(\s*['\"](?:\w+\.)?(\w+)['\"]", declared.sql)
    return next((each.name for each in columns if found and each.name.lower() == found[1].lower() and each.kind in TIMES), None)


def suggest_config(model: Model, declared: DeclaredModel, product: str, day: str | None) -> tuple[Json, list[str]]:
    """The config, and notes for the person who pastes it."""
    notes = [] if model.owner else ["Add `gate_owner` to meta: messages name the owner, and alerts are routed by it."]
    meta: Json = {} if model.node.product else {"gate_product": product}
    config: Json = {}
    if not declared.can_be_flagged:
        notes.append("dbt builds a model of its kind whatever the flag says. Its tests still give a verdict.")
    elif not model.node.gated and not model.node.published:
        meta["gate_publish"] = {"mode": "window", "column": day} if day else True
    if declared.can_be_flagged and model.node.materialized == "view":
        config["materialized"] = "table"
        notes.append("A view sets no row aside, so this makes it a table. If its SQL sets `materialized`, change it there.")
    return config | ({"meta": meta} if meta else {}), notes


def where_to_put(declared: DeclaredModel) -> str:
    if not declared.yaml_file:
        return f"Save this beside {declared.sql_file}, as {declared.name}.yml."
    return (
        f"dbt takes one entry a model, and {declared.yaml_file} has one for {declared.name}. Paste the keys below into "
        "it. If it already has `config`, `data_tests` or `tests` beside its name, add to that: a second one would replace the first."
    )
