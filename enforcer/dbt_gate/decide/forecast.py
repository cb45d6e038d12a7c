"""Which guards would a pull request trip in production? Only columns and config can tell, since its rows are not production's."""

from collections.abc import Container, Iterator
from dataclasses import replace

from dbt_gate.decide.guards import column_harms, faults
from dbt_gate.decide.identity import identity_harms
from dbt_gate.facts.impact import Impact
from dbt_gate.facts.product import Model, Publish
from dbt_gate.facts.publication import Publication
from dbt_gate.facts.stamp import BuiltFor
from dbt_gate.facts.verdict import Finding


def forecast(
    model: Model, publish: Publish, plan: BuiltFor, impact: Impact, last: Publication | None, allowed: Container[str]
) -> Iterator[Finding]:
    for fault in faults(impact, plan):
        yield about_production(model, "production", "fail", f"Production would hold: it {fault}")
    if plan.strategy and publish.on_schema_change == "fail" and (impact.new_columns or impact.dropped_columns or impact.retyped_columns):
        yield about_production(model, "production", "fail", "Production would fail: its columns change under `on_schema_change: fail`.")
    for guard, harm in (*identity_harms(impact, last, plan.whole), *column_harms(impact, publish, plan)):
        if guard in allowed:
            yield about_production(model, guard, "warn", f"In production it would {harm}. That is allowed.")
        else:
            allow = f"dbt-gate allow {model.node.product} {guard} --reason TEXT --target PRODUCTION"
            advice = f"If that is meant, have the deploy run `{allow}` on production's target, and pass `--allow {guard}` here"
            yield about_production(model, guard, "fail", f"Production would hold: it would {harm}.", advice)

    now, before = impact.identity, impact.identity_before
    if now and before and before.mode != "replace" and (now.mode == "replace" or (now.key and set(now.key) != set(before.key))):
        yield about_production(model, "shrink", "warn", "Its mode or key changes, so production holds if that costs published rows.")


def as_dbt_would_change_it(impact: Impact, on_schema_change: str) -> Impact:
    """An incremental model's table loses a column, or has one retyped, only under `sync_all_columns`."""
    if on_schema_change in ("sync_all_columns", "fail"):
        return impact
    return replace(impact, dropped_columns=(), retyped_columns=(), views_in_the_way=())


def about_production(model: Model, check: str, outcome: str, summary: str, advice: str | None = None) -> Finding:
    return Finding(f"{model.id}/{check}", check, model.label, outcome, 1, summary, model.owner, model.runbook, advice)
