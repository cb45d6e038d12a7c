"""What readers have, what is held or missing, and what waits in the queue. It needs no run's artifacts."""

from datetime import date

from dbt_gate.facts import Json
from dbt_gate.facts.product import Product
from dbt_gate.facts.window import DAY, Window, moment, spans
from dbt_gate.ledger import runs
from dbt_gate.ledger.publications import current_publications
from dbt_gate.ledger.status import status_tables
from dbt_gate.queue.upkeep import open_rows
from dbt_gate.session import Session

RECENT = 5


def status(session: Session, product: Product, history: int | None) -> Json:
    window = session.project.clock.window
    days = day_rows(session, product)
    dated = {day: row for day, row in days.items() if day}
    due = Window(min(dated), max(max(dated) + DAY, window.end)).days if dated else []
    entries = runs.entries(session.store, product.name, limit=(history or RECENT) + RECENT)
    return {
        "name": product.name,
        "owner": product.owner,
        "tables": tables(session, product),
        "published_at": max((row["published_at"] for row in days.values() if row["published_at"]), default=None),
        "published_days": [str(span) for span in spans(day for day, row in dated.items() if row["published_at"])],
        "held_days": [{"day": day, **row} for day, row in sorted(dated.items()) if not row["published_at"]],
        "missing_days": [str(span) for span in spans(day for day in due if day not in dated)],
        "queues": [
            {"model": label, "open": ages.total(), "oldest_days": max(ages)}
            for label, ages in open_rows(session.engine, product, session.project.clock.now).items()
        ],
        "decisions": [decision(entry, entries[n + 1 :]) for n, entry in enumerate(entries[: history or RECENT])],
    }


def is_published(session: Session, product: Product, day: date) -> bool:
    """A product without a window has a day once it was published on or after it."""
    days = day_rows(session, product)
    if day in days or None not in days:
        return bool(days.get(day, {}).get("published_at"))
    return bool(days[None]["published_at"] and days[None]["published_at"].date() >= day)


def day_rows(session: Session, product: Product) -> dict[date | None, Json]:
    engine = session.engine
    table = next(iter(engine.existing(status_tables(engine, product))), None)
    select = f"select day, published_at, last_decision, message from {table} where product = {engine.literal(product.name)}"
    return {
        day: {"published_at": at and moment(at), "last_decision": last, "message": message}
        for day, at, last, message in (engine.rows(select) if table else [])
    }


def tables(session: Session, product: Product) -> list[Json]:
    publications = current_publications(session.store, [model.id for model, _ in product.published])
    versions = [publication.version for publication in publications.values()]
    changed_at = dict(session.store.select("runs", "run_id, decided_at", f"where run_id in ({session.engine.literals(versions)})"))
    since = {model: changed_at.get(publication.version) for model, publication in publications.items()}
    return [
        {"table": publish.table.label, "mode": publish.mode, "since": (at := since.get(model.id)) and moment(at)}
        for model, publish in product.published
    ]


def decision(entry: runs.Entry, earlier: list[runs.Entry]) -> Json:
    # A rollback or an adoption applies no rules.
    before = next((each for each in earlier if each.rules), None)
    shown = ("run_id", "invocation_id", "decision", "decided_at", "message", "allowed", "reason", "actor", "counts")
    return {name: getattr(entry, name) for name in shown} | {
        "window": entry.window and str(entry.window),
        "changes": changes(before, entry),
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
