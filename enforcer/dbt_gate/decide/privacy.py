"""Say so where readers can see into the gate schema, and the gate may not close it."""

from collections.abc import Iterator, Sequence

from dbt_gate.facts.product import Product
from dbt_gate.facts.verdict import Finding


def privacy_findings(product: Product, schema: str, heirs: Sequence[str]) -> Iterator[Finding]:
    """`heirs` are the roles that can use the schema only because of default privileges or future grants."""
    if heirs:
        roles, name = ", ".join(heirs), f"{product.name}/gate_schema"
        summary = f"It holds held and quarantined rows. These roles inherited its use, and this role may not take that back: {roles}."
        advice = "Have its owner run: " + " ".join(f"revoke usage on schema {schema} from {heir};" for heir in heirs)
        yield Finding(name, "gate_schema", schema, "warn", len(heirs), summary, product.owner, product.runbook, advice, slot=name)
