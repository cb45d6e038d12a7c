"""A product's queues, as the enforcer sees them."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from datetime import datetime, timedelta

from dbt_gate.decide.related import late_rows_note, readers_past
from dbt_gate.facts.evidence import Evidence
from dbt_gate.facts.product import Product
from dbt_gate.facts.stamp import Stamp
from dbt_gate.facts.verdict import Finding
from dbt_gate.facts.window import Window, moment
from dbt_gate.ledger import runs
from dbt_gate.ledger.store import Store
from dbt_gate.queue.ageing import expire
from dbt_gate.queue.intake import Intake
from dbt_gate.queue.purge import drop_erased
from dbt_gate.queue.scrubbing import blank_prohibited, discount, rollback_store, screening_rules
from dbt_gate.queue.tables import ModelTables, belongs_to
from dbt_gate.warehouse.base import Engine
from dbt_gate.warehouse.transactional import TransactionalEngine


def tables_of(engine: Engine, product: Product, stamps: Mapping[str, Stamp]) -> list[ModelTables]:
    """For the models that have rules, a queue or erased rows. Only a product that publishes can leave rows out."""
    if not product.published or not isinstance(engine, TransactionalEngine):
        return []
    erased = {engine.dialect.gate_table("erased", product.models[node]): node for node, stamp in stamps.items() if not stamp.splits}
    purged = {erased[table] for table in engine.existing(erased)}
    return [ModelTables(engine, product.models[node], stamp) for node, stamp in stamps.items() if stamp.splits or node in purged]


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
        stamps = {node: stamp for node, stamp in evidence.stamps.items() if node not in evidence.overwritten}
        self.intakes = [Intake(tables, product, window) for tables in tables_of(engine, product, stamps)]
        self.product, self.now, self.limit = product, evidence.now, limit

    def overdue(self, publishing: bool) -> Iterator[Finding]:
        """A finding for each queue with overdue rows: a warning if the model has an owner, and a failure if not."""
        for intake in self.intakes:
            if count := intake.overdue(self.now, self.limit, publishing):
                model = intake.tables.model
                unowned = "" if model.owner else ", and it has no gate_owner"
                summary = f"{count:,} rows have been open in its queue for over {self.limit.days} days{unowned}."
                advice = "Repair or reject them: " + self.product.graph.command(f"quarantine list {model.label} --state open")
                name, outcome = f"{model.id}/queue_age", "warn" if model.owner else "fail"
                yield Finding(name, "queue_age", model.label, outcome, count, summary, model.owner, model.runbook, advice, slot=name)

    def late_row_notes(self, stamps: Mapping[str, Stamp]) -> Iterator[str]:
        """A row that a publish releases comes late, and the incremental models below it may have moved on."""
        for intake in self.intakes:
            model = intake.tables.model
            readers = readers_past(self.product, stamps, model.id)
            if readers and (count := intake.releasing()):
                yield late_rows_note(self.product.graph, model.id, count, readers)

    def update(self, run_id: int, publishing: bool) -> None:
        for intake in self.intakes:
            intake.tables.begin_writing()
            if publishing:
                intake.publish(run_id)
            expire(intake.tables, intake.mine, self.now, self.limit, run_id)

    def scrub(self, store: Store, run_id: int, published: bool) -> None:
        """Call it last, once a publish has put the rows that it removes in the rollback store."""
        for tables in (intake.tables for intake in self.intakes):
            if published and tables.erased in tables.present:
                for table in rollback_store(tables, run_id):
                    drop_erased(tables.copies, tables.erased, table)
                if tables.candidate and tables.model in (model for model, _ in self.product.published):
                    discount(tables.engine, tables.model, drop_erased(tables.copies, tables.erased, tables.candidate))
            if screening_rules(tables.model):
                self._screen(store, tables, run_id, published)

    def _screen(self, store: Store, tables: ModelTables, run_id: int, published: bool) -> None:
        """Screen the copies that may have rows from before the model's screening rules were as they are."""
        last = runs.newest(store, self.product.name, "publish", f"run_id < {run_id}")
        in_force = {rule["fingerprint"] for rule in last.rules.values()} if last else set()
        # Outside `replace`, the published table still has such rows, and this publish may have removed some.
        keeps_old_rows = tables.stamp.publish is not None and tables.stamp.publish.mode != "replace"
        unscreened = rollback_store(tables, run_id) if published and keeps_old_rows else []
        if any(rule.fingerprint not in in_force for rule in screening_rules(tables.model)):
            trails = tables.present & {tables.quarantine, tables.queue, tables.queue_before, tables.repairs}
            held = tables.engine.existing([tables.engine.dialect.gate_table("held", tables.model)])
            unscreened = [*trails, *held, *rollback_store(tables)]
        for table in unscreened:
            blank_prohibited(store, tables, table)
