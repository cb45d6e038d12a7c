"""Turn a verdict into its rows of the ledger and of `gate_status`."""

from collections.abc import Sequence
from dataclasses import replace

from dbt_gate.decide.allowances import moved_clock
from dbt_gate.decide.headline import Served
from dbt_gate.facts import Json
from dbt_gate.facts.evidence import Evidence
from dbt_gate.facts.product import Product
from dbt_gate.facts.publication import Publication, by_model
from dbt_gate.facts.verdict import Decision, Policy, Verdict
from dbt_gate.facts.window import real_now
from dbt_gate.ledger.runs import Entry, clock_note
from dbt_gate.ledger.status import StatusUpdate, days_of, status_tables
from dbt_gate.ledger.store import Store
from dbt_gate.ledger.undo import retention_after
from dbt_gate.publish.strategy import Record, RetainedUndo, Strategy


def record_of(
    store: Store,
    strategy: Strategy,
    product: Product,
    evidence: Evidence,
    verdict: Verdict,
    policy: Policy,
    served: Served | None,
) -> Record:
    assert verdict.run_id
    window, moved_to = verdict.window, moved_clock(product, evidence)
    entry = Entry(
        run_id=verdict.run_id,
        invocation_id=evidence.invocation_id,
        product=product.name,
        decision=verdict.decision.name,
        decided_at=real_now(),
        window_start=window.start if window else None,
        window_end=window.end if window else None,
        message=f"{verdict.message} {clock_note(moved_to)}" if moved_to else verdict.message,
        publish_id=verdict.publish_id,
        allowed=", ".join(sorted(policy.allow)) or None,
        reason=policy.reason,
        counts=dict(verdict.counts),
        rules=rules_of(product),
        details=details_of(product, evidence, verdict, policy, served),
    )

    # Readers learn nothing from a second enforce of a published build, and another target's readers are not ours to tell.
    if served is None or (verdict.repeated and verdict.decision is Decision.undecided):
        return Record(entry, verdict.findings)
    if not verdict.publish and "other_ledger" in strategy.ownerships({each.table: model for model, each in product.published}).values():
        return Record(entry, verdict.findings)
    published_at = {day: entry.decided_at if verdict.publish else served.days.get(day) for day in days_of(window)}
    status = StatusUpdate(status_tables(store.engine, product), product.name, published_at, entry.decision, verdict.message)
    return Record(entry, verdict.findings, status)


def with_retention(store: Store, product: Product, record: Record, publications: Sequence[Publication], steps: int) -> Record:
    """The record of a publish, with what is kept for rollbacks after it."""
    if not product.publishes:
        return record
    retention = retention_after(store, product.name, record.entry.run_id, publications, steps)
    steps_of = by_model(retention.publications)
    kept = [RetainedUndo(model, publish.table, steps_of[model.id]) for model, publish in product.published]
    return replace(record, entry=replace(record.entry, details=record.entry.details | {"kept_from": retention.first_run}), kept=kept)


def rules_of(product: Product) -> Json:
    return {
        test.rule.slot: {"model": test.model, "check": test.node.check}
        | {name: getattr(test.rule, name) for name in ("fingerprint", "outcome", "args", "where", "limits")}
        for test in product.tests
        if test.rule
    }


def details_of(product: Product, evidence: Evidence, verdict: Verdict, policy: Policy, served: Served | None) -> Json:
    stamps = {product.models[node].label: stamp for node, stamp in evidence.all_stamps.items()}
    return {
        "now": evidence.now,
        "moved_clock": moved_clock(product, evidence),
        "zone": verdict.window.zone if verdict.window else None,
        "builds": {label: stamp.build_id for label, stamp in stamps.items()},
        "pins": {finding.slot: finding.pin for finding in verdict.findings if finding.pin is not None},
        "reasons": {label: stamp.reasons for label, stamp in stamps.items() if label in verdict.counts},
        "tables": {
            impact.table: {name: getattr(impact, name) for name in ("added", "changed", "removed", "checksum")}
            for impact in verdict.impacts
        },
        # For the audit to tell how long one of dbt's tests has had its severity and `where`.
        "definitions": {test.id: test.node.definition for test in (*product.tests, *product.watched) if not test.rule},
        "problems": verdict.problems,
        # For the report to give the commands that the console gave.
        "next_steps": {finding.test: finding.next_step for finding in verdict.findings if finding.next_step},
        "rebuild": verdict.next_step,
        "rebuild_later": verdict.backfill_command,
        # For the products above to tell that what they took back is gone from here.
        "whole": [label for label, stamp in stamps.items() if stamp.publish and stamp.plan.whole],
        "backfill": policy.backfill,
        # For a rollback to put back.
        "published_before": {str(day or ""): at for day, at in served.days.items()} if served else {},
    }
