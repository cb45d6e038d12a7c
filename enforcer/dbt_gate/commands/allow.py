"""Lift a guard for a product's next publish, ahead of the job that makes it."""

from dbt_gate.errors import GateError
from dbt_gate.facts import Json
from dbt_gate.ledger.allowances import record_allowance
from dbt_gate.session import Session, check_setup


def allow(session: Session, name: str, guard: str, reason: str) -> Json:
    check_setup(session)
    product = session.project.product(name)
    if not product.publishes:
        raise GateError(f"{name} publishes no table, so it has no guard to lift.")
    with session.store.locked():
        record_allowance(session.store, product.name, guard, reason)
    message = f"The next publish of {name} may pass the guard `{guard}`. The one after it may not."
    return {"product": name, "allowed": guard, "reason": reason, "message": message}
