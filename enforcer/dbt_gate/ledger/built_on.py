"""Which of a product's publishes still hold rows that a product above it has taken back."""

from collections.abc import Sequence

from dbt_gate.facts import Json
from dbt_gate.facts.product import Product
from dbt_gate.ledger import runs
from dbt_gate.ledger.store import Store


def outdated_by_rollbacks(store: Store, product: Product) -> list[Json]:
    """For each such rollback: its `product`, and the `commands` that mend this one. The rollback noted them in its `built_on`."""
    found = []
    for other in sorted(product.graph.products_read[product.name]):
        for rollback in runs.entries(store, other, "decision = 'rollback'"):
            noted = rollback.details.get("built_on", {}).get(product.name)
            if noted and not _is_mended(noted, rollback, runs.standing_publishes(store, product.name, f"run_id >= {min(noted['runs'])}")):
                found.append({"product": other, "commands": noted["commands"]})
    return found


def _is_mended(noted: Json, rollback: runs.Entry, standing: Sequence[runs.Entry]) -> bool:
    """The models in `whole` need a full refresh. The others need each day again if `by_day`, and otherwise any later publish."""
    since = [entry for entry in standing if entry.run_id > rollback.run_id]
    outdated = [entry for entry in standing if entry.run_id in noted["runs"]]
    days = {day for entry in since if entry.window for day in entry.window.days}
    has_days = not noted["by_day"] or all(days >= {*entry.window.days} for entry in outdated if entry.window)
    has_started_again = {label for entry in since for label in entry.details.get("whole", ())} >= {*noted["whole"]}
    return not outdated or (bool(since) and has_days and has_started_again)
