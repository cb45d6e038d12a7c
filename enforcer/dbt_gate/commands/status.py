"""What readers have, what is held or missing, and what waits in the queue. It needs no run's artifacts."""

from dataclasses import asdict
from datetime import date

from dbt_gate.enforce.way_out import next_steps
from dbt_gate.facts import Json
from dbt_gate.facts.product import Product
from dbt_gate.facts.window import spans
from dbt_gate.ledger import runs
from dbt_gate.ledger.built_on import outdated_by_rollbacks
from dbt_gate.ledger.days import Days, read_days
from dbt_gate.ledger.undo import way_back
from dbt_gate.queue.upkeep import open_rows
from dbt_gate.session import Session

RECENT = 5


def status(session: Session, product: Product, history: int | None) -> Json:
    days = read_days(session.store, product, session.project.clock)
    readers = days.readers
    held = [day for day, state in days.lacking.items() if state not in ("missing", "lost")]
    entries = runs.entries(session.store, product.name, limit=(history or RECENT) + RECENT)
    restorable = [entry.run_id for entry in way_back(session.store, product).restorable]
    return {
        "name": product.name,
        "owner": product.owner,
        "day": days.current,
        "state": days.state,
        "readers_have": days.readers_have if readers.tables else None,
        "tables": [
            {"table": each.label, "mode": each.mode, "since": each.since, "has_history": each.has_history, "dropped": each.dropped}
            for each in readers.tables
        ],
        "published_at": max(readers.published.values(), default=days.version_at) if readers.tables else None,
        "published_days": [str(span) for span in spans(filter(None, readers.published))] if readers.tables else [],
        "held_days": [{"day": day, **asdict(readers.rows[day])} for day in held],
        "missing_days": _spans_that_are("missing", days),
        "lost_days": _spans_that_are("lost", days),
        "queues": [
            {"model": label, "open": ages.total(), "oldest_days": max(ages)}
            for label, ages in open_rows(session.engine, product, session.project.clock.now).items()
        ],
        "next_steps": next_steps(session, product, days),
        "outdated_by": outdated_by_rollbacks(session.store, product),
        "restorable": restorable,
        "decisions": [
            decision(entry, entries[n + 1 :]) | {"restorable": entry.run_id in restorable}
            for n, entry in enumerate(entries[: history or RECENT])
        ],
    }


def is_published(session: Session, product: Product, day: date) -> bool:
    return read_days(session.store, product, session.project.clock).has(day)


def _spans_that_are(state: str, days: Days) -> list[str]:
    return [str(span) for span in spans(day for day, each in days.lacking.items() if each == state)]


def decision(entry: runs.Entry, earlier: list[runs.Entry]) -> Json:
    # A rollback or an adoption applies no rules.
    before = next((each for each in earlier if each.rules), None)
    shown = ("run_id", "invocation_id", "decision", "decided_at", "message", "allowed", "reason", "actor", "counts")
    return {name: getattr(entry, name) for name in shown} | {
        "window": entry.window and str(entry.window),
        "changes": changes(before, entry),
        "repeat": entry.decision == "undecided"
        and any(each.decision == "publish" and each.publish_id == entry.publish_id for each in earlier),
    }


def changes(before: runs.Entry | None, after: runs.Entry) -> list[str]:
    """How the pins and rules differ from the decision before."""
    if before is None or not after.rules:
        return []
    found = []
    for slot in sorted(before.rules.keys() | after.rules.keys()):
        old, new = before.rules.get(slot), after.rules.get(slot)
        name = "{check} on {model}".format(**(new or old or {}))
        pins = [entry.details["pins"].get(slot) for entry in (before, after)]
        if old is None or new is None:
            found.append(f"{name} {'added' if new else 'removed'}")
        elif old["fingerprint"] != new["fingerprint"]:
            terms = [rule["args"] | {"outcome": rule["outcome"]} for rule in (old, new)]
            moved = [f"{key} {terms[0].get(key)} to {value}" for key, value in terms[1].items() if terms[0].get(key) != value]
            found.append(f"{name}: {', '.join(moved) or 'rule changed'}")
        if all(pins) and pins[0] != pins[1]:
            found.append(f"{name}: pin {pins[0]} to {pins[1]}")
    return found
