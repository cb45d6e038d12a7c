"""Tell of rows that are in no window. They never hold a night, since no rebuild of it would bring them in."""

from collections.abc import Iterator

from dbt_gate.decide.builds import current_stamps
from dbt_gate.facts.evidence import Evidence
from dbt_gate.facts.product import Product
from dbt_gate.facts.verdict import Finding

ADVICE = "Give them a date at the source and backfill their days, or filter them out in the model"


def undated_findings(product: Product, evidence: Evidence) -> Iterator[Finding]:
    """Rows that were all reported before give a pass, which keeps their number in the ledger."""
    built = {node: stamp.undated for node, stamp in current_stamps(product, evidence).items() if stamp.undated}
    for node, undated in {**evidence.undated, **built}.items():
        summary = f"{undated.rows:,} rows are in no window, since their {' or '.join(undated.columns)} is NULL."
        if reported := undated.rows - undated.new:
            summary += f" {reported:,} of them were reported before."
        model, name = product.models.get(node), f"{node}/in_window"
        yield Finding(
            test=name,
            check="in_window",
            model=product.graph.nodes[node].label,
            outcome="warn" if undated.new else "pass",
            failures=undated.new,
            summary=summary,
            owner=model.owner if model else product.owner,
            runbook=model.runbook if model else product.runbook,
            next_step=ADVICE if undated.new else None,
            denominator=undated.rows,
            slot=name,
        )
