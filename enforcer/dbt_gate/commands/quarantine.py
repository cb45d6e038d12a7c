"""Work a model's queue: list, export, repair, reject and withdraw."""

import json
import shlex
from collections.abc import Callable, Mapping
from datetime import date
from pathlib import Path

from dbt_gate.errors import GateError
from dbt_gate.facts import Json
from dbt_gate.facts.tables import column_list
from dbt_gate.facts.window import DAY, Window, spans
from dbt_gate.ledger.days import has_window
from dbt_gate.ledger.evidence import read_stamps
from dbt_gate.ledger.readers import read_readers
from dbt_gate.queue import edits
from dbt_gate.queue.recognising import unqueued
from dbt_gate.queue.repairing import Repaired, Repairer
from dbt_gate.queue.tables import ModelTables, with_queue
from dbt_gate.session import Session


def tables_for(session: Session, name: str) -> ModelTables:
    model = session.project.find(name)
    stamp = read_stamps(session.engine, [model]).get(model.id) if model.node.gated else None
    if stamp is None:
        raise GateError(f"{model.label} has no gated build in this warehouse, so it has set no row aside.")
    return ModelTables(session.engine, model, stamp)


def list_rows(session: Session, name: str, reason: str | None, day: date | None, state: str | None, limit: int) -> Json:
    """The queue, and as `held` the rows of the last build that no publish has queued."""
    tables, engine = tables_for(session, name), session.engine
    where = _filter(session, {"_gate_reason": reason, "_gate_day": day, "_gate_state": state})
    sources = []
    if tables.queue in tables.present:
        shown = ("row_hash", "state", "day", "reason", "product", "deliveries", "pin", "rule_version", "queued_at")
        ours = ", ".join(f"_gate_{name}" for name in shown)
        sources.append(f"select {ours}, {column_list(tables.copies.payload_of(tables.queue))} from {tables.queue}")
    held = f"{unqueued(tables, window_of(session, tables))} as held"
    sources.append(f"select _gate_row_hash, 'held' as _gate_state, _gate_day, _gate_reason, {column_list(tables.columns)} from {held}")
    chosen = [f"({source}) as listed where {where}" for source in sources]
    rows = [row for each in chosen for row in engine.records(f"select * from {each} order by _gate_day, _gate_row_hash", limit)]
    listing = {"model": tables.model.label, "total": sum(map(engine.count, chosen)), "rows": rows[:limit]}
    return listing | {"rebuild": built_over(session, tables, day) if day else []}


def export_rows(session: Session, name: str, path: Path, reason: str | None, day: date | None, where: str | None) -> Json:
    tables = tables_for(session, name)
    label = tables.model.label
    chosen = f"{_filter(session, {'_gate_reason': reason, '_gate_day': day})} and ({where or 'true'}\n)"
    count = edits.export(tables, window_of(session, tables), chosen, path)
    repair = session.project.graph.command(f"quarantine repair {label} --file {shlex.quote(str(path))} --reason TEXT --dry-run")
    message = f"{_rows(count)} of {label} exported to {path}. {edits.WHERE_REPAIRS_GO} Save it as CSV, and preview: {repair}"
    return {"model": label, "rows": count, "file": str(path), "message": message}


def _filter(session: Session, values: Mapping[str, object]) -> str:
    return " and ".join(f"{column} = {session.engine.literal(value)}" for column, value in values.items() if value) or "true"


def _rows(count: int) -> str:
    return f"{count:,} {'row' if count == 1 else 'rows'}"


def built_over(session: Session, tables: ModelTables, day: date) -> list[str]:
    """The commands that rebuild a held day. Its rows are in no queue, so after a later build only these show them again."""
    if day in tables.stamp.window.days:
        return []
    products = session.project.products_requiring(tables.model)
    held = [product for product in products if (row := read_readers(session.store, product).rows.get(day)) and row.last_decision == "hold"]
    return [product.rebuild_command(Window(day, day + DAY)) for product in held]


def list_repairs(session: Session, name: str, limit: int) -> Json:
    """The trail, newest first, with the values before and after."""
    tables = tables_for(session, name)
    select = f"select * from {tables.repairs} where _gate_side <> 'displaced' order by _gate_fix_id desc, _gate_row_hash, _gate_side desc"
    repairs: dict[tuple[int, str], Json] = {}
    for row in session.engine.records(select, 2 * limit) if tables.repairs in tables.present else ():
        trail = {name: row[f"_gate_{name}"] for name in ("fix_id", "row_hash", "action", "state", "day", "by", "at", "why")}
        trail["withdrawn"] = json.loads(row["_gate_withdrawn"] or "null")
        repair = repairs.setdefault((trail["fix_id"], trail["row_hash"]), trail)
        repair[row["_gate_side"]] = {name: row[name] for name in json.loads(row["_gate_set"])}
    return {"model": tables.model.label, "repairs": list(repairs.values())[:limit]}


def record(session: Session, name: str, done: str, action: Callable[[Repairer], Repaired], dry_run: bool = False) -> Json:
    with_queue(session.engine)
    with session.store.locked(keep=not dry_run):
        if not dry_run:
            session.store.create()
        tables = tables_for(session, name)
        repaired = action(Repairer(tables, window_of(session, tables)))
    subject = f"{_rows(repaired.rows)} of {tables.model.label}"
    said = f"{subject} would be {done}. This was a dry run." if dry_run else f"{subject} {done}. It takes effect at the next build."
    return {
        "model": tables.model.label,
        "rows": repaired.rows,
        "changes": list(repaired.changes),
        "message": f"{said}\n{repaired.note}".strip(),
        "rebuild": [] if dry_run else rebuild_commands(session, tables, repaired.days),
    }


def window_of(session: Session, tables: ModelTables) -> Window | None:
    """The last build's window, if the model or a product that it feeds goes by windows."""
    windowed = any(has_window(session.store, product) for product in session.project.products_requiring(tables.model))
    return tables.stamp.window if windowed or tables.stamp.reads_window else None


def rebuild_commands(session: Session, tables: ModelTables, days: list[date | None]) -> list[str]:
    """An earlier day is rebuilt by a backfill, which judges it by its own pins. A watermark takes its repairs along on any run."""
    by_day = not any(mark.watermark for mark in tables.stamp.marks)
    commands = []
    for product in session.project.products_requiring(tables.model):
        if None in days or not by_day:
            commands.append(product.rebuild_command(None))
        for span in spans(day for day in days if day and by_day):
            is_tonight = span.days == session.project.clock.window.days
            commands.append(product.rebuild_command(span) if is_tonight else product.backfill_command(span))
    return commands
