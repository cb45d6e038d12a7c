"""Tell of rows that are in no window. They never hold a night, since no rebuild of it would bring them in."""

from collections.abc import Iterator

from dbt_gate.decide.builds import current_stamps
from dbt_gate.facts.evidence import Evidence
from dbt_gate.facts.product import Product
from dbt_gate.facts.verdict import Finding


def undated_findings(product: Product, evidence: Evidence) -> Iterator[Finding]:
    for node, stamp in current_stamps(product, evidence).items():
        model, undated = product.models[node], stamp.undated
        if undated is None or not undated.new:
            continue
        earlier = f", besides {undated.rows - undated.new:,} that were reported before" if undated.rows > undated.new else ""
        summary = f"{undated.new:,} rows are in no window, since their {' or '.join(undated.columns)} is NULL{earlier}."
        advice = "Give them a date at the source and backfill their days, or filter them out in the model"
        name = f"{node}/in_window"
        yield Finding(name, "in_window", model.label, "warn", undated.new, summary, model.owner, model.runbook, advice, slot=name)
