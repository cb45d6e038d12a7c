"""`publications`: the state of each published table after each change, only ever appended to."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict

from dbt_gate.facts.publication import Publication
from dbt_gate.facts.stored import decoded, refuse_newer
from dbt_gate.ledger.store import Store

#: The fields with a column of their own. The package's macros read `version` and `relation`.
COLUMNS = ("run_id", "model_id", "relation", "action", "version", "checksum")


def record_publications(store: Store, publications: Sequence[Publication]) -> None:
    rows = []
    for publication in publications:
        details = asdict(publication)
        rows.append({name: details.pop(name) for name in COLUMNS} | {"details": details})
    store.append("publications", rows)


def select(store: Store, rest: str) -> list[Publication]:
    place = store.table("publications").label
    found = []
    for stored, text, *columns in store.select("publications", f"format, details, {', '.join(COLUMNS)}", rest):
        refuse_newer(stored, place)
        values = json.loads(text) | dict(zip(COLUMNS, columns, strict=True))
        values["undo"] = values.get("undo") or None
        found.append(decoded(Publication, values, place))
    return found


def publication_of(store: Store, model_id: str, before: int | None = None) -> Publication | None:
    earlier = f" and run_id < {before}" if before else ""
    return next(iter(select(store, f"where model_id = {store.engine.literal(model_id)}{earlier} order by run_id desc limit 1")), None)


def current_publications(store: Store, model_ids: Iterable[str]) -> dict[str, Publication]:
    if not (ids := list(model_ids)):
        return {}
    newest = store.engine.dialect.call("is_newest_publication", store.table("publications").sql, store.engine.literals(ids))
    return {publication.model_id: publication for publication in select(store, f"where {newest}")}


def publications_in(store: Store, run_ids: Iterable[int]) -> list[Publication]:
    """Newest first."""
    return select(store, f"where run_id in ({store.engine.literals(run_ids)}) order by run_id desc, model_id")


def steps_before(store: Store, model_id: str, run_id: int) -> list[Publication]:
    """Newest first, whether or not they stand or are kept."""
    earlier = f"where model_id = {store.engine.literal(model_id)} and run_id < {run_id} and version = run_id order by run_id desc"
    return [publication for publication in select(store, earlier) if publication.is_step]
