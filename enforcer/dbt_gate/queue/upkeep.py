"""A product's queues, as the enforcer sees them."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from datetime import datetime, timedelta

from dbt_gate.facts.evidence import Evidence
from dbt_gate.facts.product import Product
from dbt_gate.facts.stamp import Stamp
from dbt_gate.facts.verdict import Finding
from dbt_gate.facts.window import Window, moment
from dbt_gate.queue.intake import Intake
from dbt_gate.queue.tables import ModelTables, belongs_to
from dbt_gate.warehouse.base import Engine
from dbt_gate.warehouse.transactional import TransactionalEngine


def tables_of(engine: Engine, product: Product, stamps: Mapping[str, Stamp]) -> list[ModelTables]:
    """Only a product that publishes can leave rows out."""
    if not product.published or not isinstance(engine, TransactionalEngine):
        return []
    return [ModelTables(engine, product.models[node], stamp) for node, stamp in stamps.items()]


def open_rows(engine: Engine, product: Product, now: datetime) -> dict[str, Counter[int]]:
    """For each model that has any, its open rows by their age in days."""
    queues = {engine.dialect.gate_table("queue", model): model for model in product.gated}
    ages: dict[str, Counter[int]] = defaultdict(Counter)
    for table in engine.existing(queues):
        waiting = f"_gate_state = 'open' and {belongs_to(engine, product, queues[table])}"
        since = f"select min(_gate_queued_at) as queued_at from {table} where {waiting} group by _gate_row_hash"
        for queued_at, count in engine.rows(f"select queued_at, count(*) from ({since}) as waiting group by 1"):
            ages[queues[table].label][max(0, (now - moment(queued_at)).days)] += count
    return dict(sorted(ages.items()))


class Queues:
    def __init__(self, engine: Engine, product: Product, evidence: Evidence, window: Window | None, limit: timedelta) -> None:
        self.intakes = [Intake(tables, product, window) for tables in tables_of(engine, product, evidence.stamps)]
        self.now, self.limit = evidence.now, limit

    def overdue(self, publishing: bool) -> Iterator[Finding]:
        """A quarantine that nobody works is a silent drop. With an owner that is a warning, and without one a failure."""
        for intake in self.intakes:
            if count := intake.overdue(self.now, self.limit, publishing):
                model = intake.tables.model
                unowned = "" if model.owner else ", and it has no gate_owner"
                summary = f"{count:,} rows have been open in its queue for over {self.limit.days} days{unowned}."
                advice = f"Repair or reject them: dbt-gate quarantine list {model.label} --state open"
                name, outcome = f"{model.id}/queue_age", "warn" if model.owner else "fail"
                yield Finding(name, "queue_age", model.label, outcome, count, summary, model.owner, model.runbook, advice, slot=name)

    def update(self, run_id: int, publishing: bool) -> None:
        for intake in self.intakes:
            if publishing:
                intake.publish(run_id)
            intake.expire(self.now, self.limit, run_id)
