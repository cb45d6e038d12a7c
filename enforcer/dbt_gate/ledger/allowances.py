"""`gate_allowances`: guards that someone has lifted for a product's next publish. Only ever appended to."""

from dataclasses import replace

from dbt_gate.facts.verdict import Policy
from dbt_gate.facts.window import real_now
from dbt_gate.ledger import runs
from dbt_gate.ledger.store import Store


def record_allowance(store: Store, product: str, name: str, reason: str) -> None:
    row = {"product": product, "name": name, "reason": reason, "actor": runs.actor(), "allowed_at": real_now()}
    store.append("gate_allowances", [row | {"after_run": runs.next_run_id(store) - 1}])


def with_allowances(store: Store, product: str, policy: Policy) -> Policy:
    """Add the allowances that no publish has used up. A hold does not use one up."""
    mine = f"product = {store.engine.literal(product)}"
    last_publish = f"select coalesce(max(run_id), 0) from {store.table('runs')} where {mine} and decision = 'publish'"
    standing = store.select("gate_allowances", "name, reason, actor", f"where {mine} and after_run >= ({last_publish}) order by allowed_at")
    if not standing:
        return policy
    reasons = dict.fromkeys([policy.reason, *(f"{reason} ({actor})" for _, reason, actor in standing)])
    return replace(policy, allow=policy.allow | {name for name, _, _ in standing}, reason="; ".join(filter(None, reasons)))
