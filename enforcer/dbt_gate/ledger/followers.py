"""`gate_followers`: which are owed a build. It outlasts a hold, a retry and a kill."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from dbt_gate.facts.followers import Debt, TableState
from dbt_gate.facts.product import Model
from dbt_gate.facts.stored import FORMAT, decoded, encoded
from dbt_gate.facts.window import moment, real_now
from dbt_gate.ledger.evidence import read_stamps
from dbt_gate.ledger.publications import current_publications
from dbt_gate.ledger.store import Store


def read_debts(store: Store) -> dict[str, Debt]:
    place = store.table("gate_followers").label
    return {node: decoded(Debt, text, place) for node, text in store.select("gate_followers", "node_id, debt")}


def write_debts(store: Store, debts: Mapping[str, Debt]) -> None:
    if debts:
        store.create()
        rows = [{"format": FORMAT, "node_id": node, "debt": encoded(debt)} for node, debt in debts.items()]
        store.engine.replace_rows(store.table("gate_followers"), f"node_id in ({store.engine.literals(debts)})", rows)


def owe(store: Store, nodes: Iterable[str]) -> None:
    """Record that these must be built again from now on."""
    if wanted := sorted(nodes):
        debts, now = read_debts(store), real_now()
        write_debts(store, {node: replace(debts.get(node, Debt()), owed_since=now) for node in wanted})


def table_states(store: Store, models: Iterable[Model]) -> dict[str, TableState]:
    published = list(models)
    stamps = read_stamps(store.engine, published)
    publications = current_publications(store, [model.id for model in published])
    run_ids = store.engine.literals({publication.run_id for publication in publications.values()})
    decided_at = dict(store.select("runs", "run_id, decided_at", f"where run_id in ({run_ids})"))

    states = {}
    for model in published:
        stamp, publication = stamps[model.id].real if model.id in stamps else None, publications.get(model.id)
        changed_at = decided_at.get(publication.run_id) if publication else None
        state = TableState(changed_at=changed_at and moment(changed_at))
        if stamp and stamp.publish and stamp.candidate == str(model.candidate) and stamp.is_pending(publication):
            state = replace(state, pending_since=stamp.started_at, selected_followers=stamp.publish.followers)
        states[model.id] = state
    return states
