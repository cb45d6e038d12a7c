"""Read evidence, decide, then publish and record together: one transaction a product."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from graphlib import CycleError, TopologicalSorter

from dbt_gate.decide import decide
from dbt_gate.decide.headline import headline
from dbt_gate.errors import DatabaseError, GateError
from dbt_gate.evidence import gather, read_stamps
from dbt_gate.facts.evidence import Evidence, Result
from dbt_gate.facts.product import Product
from dbt_gate.facts.verdict import Objection, Outcome, Policy, Verdict, doubt, hold
from dbt_gate.facts.window import real_now
from dbt_gate.ledger import runs
from dbt_gate.ledger.results import record_results
from dbt_gate.ledger.status import read_served, status_tables
from dbt_gate.project.artifacts import Run, results_of
from dbt_gate.publish import strategy_for
from dbt_gate.publish.plan import Plan, plan
from dbt_gate.publish.record import record_of
from dbt_gate.queue.intake import Intake
from dbt_gate.queue.upkeep import overdue_findings, queue_limit, tables_of
from dbt_gate.session import Session


def enforce(
    session: Session,
    dbt_runs: Sequence[Run],
    policy: Policy,
    only: Sequence[str] = (),
    progress: Callable[[str], None] = lambda _: None,
) -> Outcome:
    project, store = session.project, session.store
    given, foreign = results_of(dbt_runs, project.graph, project.target)
    in_the_run = [
        name
        for name, scope in project.graph.scopes.items()
        if any(node in given or node in foreign for node in (*scope.own, *(test.id for test in project.graph.tests_on(scope.own))))
    ]
    products = in_order(session, [project.product(name) for name in dict.fromkeys(only or in_the_run)])
    if foreign and not given:
        raise GateError(f"These results are about other tables than those of the target {project.target}. Pass the run's --target.")

    if not policy.dry_run:
        # Even with nothing to decide: one task a model may finish a product in a later invocation.
        lineage = {node for scope in project.graph.scopes.values() for node in scope.lineage}
        with store.locked():
            record_results(store, given, lineage | {test.id for test in project.graph.tests_on(lineage)})
    if absent := [name for name in only if name not in in_the_run]:
        raise GateError(
            f"The run has none of the models or tests of {absent[0]}. Build it: {project.product(absent[0]).rebuild_command(None)}"
        )
    if not products:
        raise GateError("There is nothing to decide: the run has no model or test of any product. Check its --select.")

    enforcer = Enforcer(session, dbt_runs[-1].invocation_id, given, policy, progress)
    verdicts = sorted(map(enforcer.settle, products), key=lambda verdict: verdict.product)
    return Outcome(enforcer.invocation_id, tuple(verdicts), policy.dry_run)


def in_order(session: Session, products: list[Product]) -> list[Product]:
    """A product that read another's `as_published` comes after it, and one that read its `published` before."""
    if len(products) < 2:
        return products
    by_name = {product.name: product for product in products}
    stamps = read_stamps(session.engine, {model.id: model for product in products for model in product.gated}.values())
    order: TopologicalSorter[str] = TopologicalSorter(dict.fromkeys(by_name, ()))
    for product in products:
        for mark in (mark for node in product.scope.own & stamps.keys() for mark in stamps[node].marks):
            read = product.graph.nodes.get(mark.get("read", ""))
            if read and read.product in by_name and read.product != product.name:
                order.add(*((product.name, read.product) if "build_id" in mark else (read.product, product.name)))
    with suppress(CycleError):
        return [by_name[name] for name in order.static_order()]
    return products


@dataclass
class Enforcer:
    session: Session
    invocation_id: str
    given: Mapping[str, Result]
    policy: Policy
    progress: Callable[[str], None]
    #: The builds that this run has published, or in a dry run would have.
    published: set[str] = field(default_factory=set)

    def settle(self, product: Product) -> Verdict:
        """A refusal by the database undoes everything. The second try only records it."""
        try:
            return self.transact(product)
        except DatabaseError as error:
            refusal = doubt(f"{error} Then run `dbt-gate enforce` again: it finishes the job, or says that it is done.", rebuild=False)
        with suppress(DatabaseError):
            return self.transact(product, refusal)
        return Verdict(product.name, None, objections=(refusal,), headline="No decision is recorded.", owner=product.owner)

    def transact(self, product: Product, refusal: Objection | None = None) -> Verdict:
        store, engine, policy = self.session.store, self.session.engine, self.policy
        strategy = strategy_for(store)
        with store.locked(keep=not policy.dry_run):
            if strategy and not policy.dry_run:
                strategy.recover(product.name)
            self.progress(f"{product.name}: reading the evidence")
            evidence = gather(store, product, self.invocation_id, self.given)
            verdict = decide(product, evidence, policy, real_now(), self.published if policy.dry_run else frozenset())

            earlier = runs.publish_of(store, product.name, verdict.publish_id)
            verdict = objecting(verdict, refusal, already_published(earlier) if earlier else None)
            intakes = [Intake(tables, product.name, verdict.window) for tables in tables_of(engine, product, evidence.stamps)]
            overdue = overdue_findings(intakes, evidence.now, verdict.publish) if not earlier else []
            verdict = replace(verdict, findings=(*verdict.findings, *overdue))
            verdict = objecting(verdict, *(hold(None) for finding in overdue if finding.outcome == "fail"))

            planned = self.planned(product, evidence, verdict)
            verdict = replace(objecting(verdict, *planned.objections), impacts=planned.impacts)
            served = read_served(engine, status_tables(engine, product), product.name, verdict.window)
            verdict = replace(verdict, headline=headline(verdict, served, policy.dry_run, notes_on(planned, evidence, verdict, policy)))

            if not policy.dry_run:
                verdict = replace(verdict, run_id=runs.next_run_id(store))
                record = record_of(store, strategy, product, evidence, verdict, policy, served, repeated=earlier is not None)
                for intake in intakes:
                    if verdict.publish:
                        intake.publish(record.entry.run_id)
                    intake.expire(evidence.now, queue_limit(engine.project), record.entry.run_id)
                if strategy is None:
                    runs.record(store, record.entry, record.findings)
                elif verdict.publish:
                    self.progress(f"{product.name}: publishing")
                    strategy.publish(planned.publications(record.entry.run_id, evidence, verdict.window), record)
                else:
                    strategy.note(record)
        if verdict.publish:
            self.published |= {stamp.build_id for stamp in evidence.stamps.values()}
        return verdict

    def planned(self, product: Product, evidence: Evidence, verdict: Verdict) -> Plan:
        if not verdict.publish or not product.published:
            return Plan()
        strategy = strategy_for(self.session.store)
        if strategy is None:
            refusal = f"Its tests pass, but dbt-gate does not publish on {self.session.engine.name}: see docs/engines.md."
            return Plan(objections=(doubt(refusal, rebuild=False),))
        self.progress(f"{product.name}: comparing with what readers have")
        return plan(strategy, product, evidence, verdict.window, self.policy)


def objecting(verdict: Verdict, *objections: Objection | None) -> Verdict:
    return replace(verdict, objections=(*verdict.objections, *filter(None, objections)))


def already_published(earlier: runs.Entry) -> Objection:
    return doubt(f"This build was already published, at {earlier.decided_at:%Y-%m-%d %H:%M} UTC. A build is published once.")


def notes_on(planned: Plan, evidence: Evidence, verdict: Verdict, policy: Policy) -> list[str]:
    notes = {
        "It is unchanged.": planned.unchanged(verdict.window),
        "Backfill: the age of commits is waived.": any(stamp.backfill for stamp in evidence.stamps.values()),
        f"Allowed: {', '.join(sorted(policy.allow))}.": policy.allow,
    }
    return [note for note, applies in notes.items() if applies and verdict.publish]
