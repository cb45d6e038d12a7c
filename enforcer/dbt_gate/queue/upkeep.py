"""A product's queues, as the enforcer sees them."""

from collections.abc import Mapping
from datetime import datetime, timedelta

from dbt_gate.engines.base import Engine
from dbt_gate.engines.transactional import TransactionalEngine
from dbt_gate.errors import GateError
from dbt_gate.facts.evidence import Stamp
from dbt_gate.facts.product import Product
from dbt_gate.facts.verdict import Finding
from dbt_gate.project.parsed import Project
from dbt_gate.queue.intake import Intake
from dbt_gate.queue.tables import ModelTables


def tables_of(engine: Engine, product: Product, stamps: Mapping[str, Stamp]) -> list[ModelTables]:
    """Only a product that publishes can leave rows out."""
    if not product.published or not isinstance(engine, TransactionalEngine):
        return []
    return [ModelTables(engine, product.models[node], stamp) for node, stamp in stamps.items()]


def queue_limit(project: Project) -> timedelta:
    days = project.var("gate_queue_days")
    if days is not None and not (str(days).isdigit() and 0 < int(days) < 100_000):
        raise GateError(f"The var `gate_queue_days` must be a whole number of days, at least 1; got `{days}`.")
    return timedelta(days=int(days or 30))


def overdue_findings(intakes: list[Intake], now: datetime, publishing: bool) -> list[Finding]:
    """A quarantine that nobody works is a silent drop. With an owner that is a warning, and without one a failure."""
    findings = []
    for intake in intakes:
        model, limit = intake.tables.model, queue_limit(intake.engine.project)
        if count := intake.overdue(now, limit, publishing):
            unowned = "" if model.owner else ", and it has no gate_owner"
            summary = f"{count:,} rows have been open in its queue for over {limit.days} days{unowned}."
            advice = f"Repair or reject them: dbt-gate quarantine list {model.label} --state open"
            name, outcome = f"{model.id}/queue_age", "warn" if model.owner else "fail"
            findings.append(Finding(name, "queue_age", model.label, outcome, count, summary, model.owner, model.runbook, advice, slot=name))
    return findings
