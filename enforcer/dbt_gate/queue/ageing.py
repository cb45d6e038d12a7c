"""What the passing of time does to a model's queue."""

import json
from datetime import datetime, timedelta

from dbt_gate.queue.tables import ModelTables


def expire(tables: ModelTables, mine: str, now: datetime, limit: timedelta, run_id: int) -> None:
    """Erase the payloads of old closed rows. Rows that this run closed keep theirs, since it may be rolled back."""
    if tables.queue not in tables.present:
        return
    engine = tables.engine
    at, cutoff = engine.literal(now), engine.literal(now - limit)
    old = f"{mine} and _gate_state <> 'open' and _gate_queued_at < {cutoff}"
    due = f"{old} and _gate_purged_at is null and coalesce(_gate_changed_by, 0) <> {run_id}"
    is_due = f"_gate_row_hash in (select _gate_row_hash from {tables.queue} where {due})"
    if tables.queue_before in tables.present:
        for which in (f"_gate_updated_at < {cutoff}", is_due):
            engine.delete(tables.queue_before, f"{mine} and {which}")
    if not engine.count(f"{tables.queue} where {due}"):
        return
    if tables.repairs in tables.present:
        _trim_repairs(tables, f"_gate_state <> 'pending' and _gate_purged_at is null and {is_due}", at)
    tables.copies.blank(tables.queue, due, at)


def _trim_repairs(tables: ModelTables, which: str, at: str) -> None:
    """Erase all but the key and the values at issue. A repair needs those to apply to a rerun."""
    needs = "concat_ws('|', _gate_set, coalesce(_gate_about, ''), coalesce(_gate_telling, ''))"
    shapes = tables.engine.rows(f"select distinct {needs}, _gate_set, _gate_about, _gate_telling from {tables.repairs} where {which}")
    for shape, *lists in shapes:
        keep = [name for text in lists for name in json.loads(text or "[]")] + [column.name for column in tables.key]
        tables.copies.blank(tables.repairs, f"{which} and {needs} = {tables.engine.literal(shape)}", at, keep)
