"""The config that gates a model, and what has to change in the project for it to apply."""

import re
from collections.abc import Sequence

from dbt_gate.dbt.declared import DeclaredModel, Implied
from dbt_gate.facts import Json
from dbt_gate.facts.graph import Node
from dbt_gate.facts.product import Model
from dbt_gate.facts.tables import Column
from dbt_gate.features.init.grain import TIMES

STAYS = "So it is left as it is, and its tests still give a verdict."


def window_column(declared: DeclaredModel, columns: Sequence[Column]) -> str | None:
    """The column that the model's SQL passes to `in_window`, if the model has it under that name."""
    found = re.search(r"in_window\(\s*['\"](?:\w+\.)?(\w+)['\"]", declared.sql)
    return next((each.name for each in columns if found and each.name.lower() == found[1].lower() and each.kind in TIMES), None)


def suggest_config(
    model: Model, declared: DeclaredModel, implied: Implied, product: str, day: str | None, keyed: bool
) -> tuple[Json, list[str]]:
    """The config, and notes for the person who pastes it."""
    notes = [] if model.owner else ["Add `gate_owner` to meta: messages name the owner, and alerts are routed by it."]
    meta: Json = {} if model.node.product else {"gate_product": product}
    ungated = {"meta": meta} if meta else {}
    if model.node.gated:
        return ungated, notes

    publish = _publish_for(model.node, declared, implied, day, keyed)
    if isinstance(publish, str):
        return ungated, [*notes, f"{publish} {STAYS}"]
    if declared.materialized_in == declared.sql_file:
        notes.append(f"First remove `materialized` from config() in {declared.sql_file}, or it overrides this.")
    return {"materialized": "gated", "meta": meta | {"gate_publish": publish}}, notes


def _publish_for(node: Node, declared: DeclaredModel, implied: Implied, day: str | None, keyed: bool) -> Json | bool | str:
    """The `gate_publish` that gives readers the rows that they have now, or else a sentence on why none does."""
    if day:
        return {"mode": "window", "column": day}
    if node.calls_in_window:
        return {"mode": "merge"} if keyed else "It builds one window, and has neither that column nor a grain to publish it by."
    if not node.incremental:
        if implied.reads_history:
            return "It is not incremental, and gating it would switch its is_incremental() filter on."
        return {"mode": "replace"} if declared.unique_key or declared.incremental_strategy else True
    if implied.reads_history is False:
        merges = declared.unique_key and declared.incremental_strategy in (None, "merge", "delete+insert")
        if merges and len(implied.mistakes) == 1:
            return {"mode": "merge", "key": list(declared.unique_key)}
        return "It is incremental and does not call is_incremental(), so its config does not tell how a build joins its table."
    return " ".join(implied.mistakes) or True


def where_to_put(declared: DeclaredModel) -> str:
    if not declared.yaml_file:
        return f"Save this beside {declared.sql_file}, as {declared.name}.yml."
    return (
        f"dbt takes one entry a model, and {declared.yaml_file} has one for {declared.name}. Paste the keys below into "
        "it. If it already has `config`, `data_tests` or `tests` beside its name, add to that: a second one would replace the first."
    )
