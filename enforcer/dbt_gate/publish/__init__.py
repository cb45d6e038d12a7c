"""Work out what a publish changes, and make that change."""

from dbt_gate.ledger.store import Store
from dbt_gate.publish.handover import Handover, InPlaceHandover
from dbt_gate.publish.in_place import InPlace
from dbt_gate.publish.strategy import Strategy
from dbt_gate.publish.versioned import Versioned
from dbt_gate.publish.versioned.handover import VersionedHandover

STRATEGIES: dict[str, type[Strategy]] = {"in_place": InPlace, "versioned": Versioned}


def strategy_for(store: Store) -> Strategy:
    return STRATEGIES[store.engine.strategy](store)


def handover_for(strategy: Strategy) -> Handover:
    if isinstance(strategy, Versioned):
        return VersionedHandover(strategy)
    assert isinstance(strategy, InPlace)
    return InPlaceHandover(strategy)
