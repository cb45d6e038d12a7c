"""Whether a product goes by windows, for commands that have no verdict to ask."""

from dbt_gate.facts.product import Product
from dbt_gate.ledger import runs
from dbt_gate.ledger.evidence import read_stamps
from dbt_gate.session import Session


def has_window(session: Session, product: Product) -> bool:
    return (
        product.declares_window
        or any(stamp.reads_window for stamp in read_stamps(session.engine, product.gated).values())
        or any(entry.window for entry in runs.entries(session.store, product.name, "decision in ('publish', 'hold')", limit=1))
    )
