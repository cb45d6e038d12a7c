"""The days that a publish adds to `gate_status`, or takes from it, besides those of its own window."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date

from dbt_gate.facts.tables import Column, Table, only
from dbt_gate.facts.window import moment
from dbt_gate.ledger import status
from dbt_gate.publish.changes import ChangeSet
from dbt_gate.publish.strategy import Record
from dbt_gate.warehouse.base import Engine


def with_other_days(record: Record, changes: Sequence[ChangeSet]) -> Record:
    update = record.status
    loses = any(map(_loses_its_days, changes))
    taken_over = [change for change in changes if change.ownership == "unclaimed" and not change.plan.whole]
    if update is None or not (loses or taken_over):
        return record

    engine = changes[0].engine
    listed = {}
    for table in sorted(engine.existing(update.tables), key=str)[:1]:
        where = f"{status.published_days(engine, update.product)} and day is not null"
        listed = {day: moment(at) for day, at in engine.rows(f"select day, published_at from {table} where {where}")}
    if loses:
        gone = {day: at for day, at in listed.items() if day not in update.published_at}
        # For a rollback to put back.
        before = record.entry.details["published_before"] | {str(day): at for day, at in gone.items()}
        entry = replace(record.entry, details=record.entry.details | {"published_before": before})
        return replace(record, entry=entry, status=replace(update, forgotten=sorted(gone)))
    # Where the product has days already, its other tables decide which.
    found = set() if listed else {day for change in taken_over for day in _days_of(change)}
    return replace(record, status=replace(update, found=dict.fromkeys(sorted(found - update.published_at.keys()), record.entry.decided_at)))


def days_in(engine: Engine, table: Table, column: Column, zone: str) -> list[date]:
    day = engine.dialect.day_of(column, zone)
    return [day for (day,) in engine.rows(f"select distinct {day} from {table} where {column.sql} is not null")]


def _days_of(change: ChangeSet) -> list[date]:
    dated = only(change.old_columns, [change.identity.column])
    if not dated or dated[0].kind not in change.engine.dialect.call("time_kinds"):
        return []
    return days_in(change.engine, change.table, dated[0], change.stamp.window.zone)


def _loses_its_days(change: ChangeSet) -> bool:
    """A table that was dropped is made anew, and one that turns to `replace` has its batch alone."""
    if change.plan.mode != "replace":
        return change.ownership in ("none", "placeholder") and change.last is not None
    before = change.identity_before
    return before is not None and before.mode != "replace" and before.zone is not None
