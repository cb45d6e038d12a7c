"""Read evidence, decide, then publish and record together: one transaction a product."""

from collections.abc import Callable, Mapping, Sequence, Set
from contextlib import ExitStack, nullcontext, suppress
from dataclasses import dataclass, field, replace

from dbt_gate.dbt.artifacts import Invocation, results_of
from dbt_gate.dbt.selection import left_out_by
from dbt_gate.decide import decide
from dbt_gate.decide.allowances import names_to_allow
from dbt_gate.decide.headline import headline, notes_on, notes_on_hold, notes_on_lacking
from dbt_gate.decide.order import in_order
from dbt_gate.decide.privacy import privacy_findings
from dbt_gate.decide.related import with_causes
from dbt_gate.enforce.causes import causes_of
from dbt_gate.enforce.undated import undated_in_plain_models
from dbt_gate.enforce.way_out import with_way_out
from dbt_gate.errors import DatabaseError, GateError, HoldError, unknown
from dbt_gate.facts.evidence import Evidence, Result
from dbt_gate.facts.product import Product
from dbt_gate.facts.tables import Table
from dbt_gate.facts.verdict import ALLOWABLE, Decision, Objection, Outcome, Policy, Verdict, doubt, hold
from dbt_gate.facts.window import real_now
from dbt_gate.followers.ledger import mark_cleared_views_stale, note_followers
from dbt_gate.followers.stale import stale_among
from dbt_gate.ledger import runs
from dbt_gate.ledger.allowances import with_allowances
from dbt_gate.ledger.evidence import gather, read_stamps, unpublished_builds
from dbt_gate.ledger.leftovers import drop_scratch_of
from dbt_gate.ledger.readers import read_readers
from dbt_gate.ledger.results import record_results
from dbt_gate.migration import upgrade_objections
from dbt_gate.publish import strategy_for
from dbt_gate.publish.days import with_other_days
from dbt_gate.publish.hooks import Hooks, hooks_of
from dbt_gate.publish.plan import Plan, plan
from dbt_gate.publish.record import record_of, with_retention
from dbt_gate.publish.strategy import Record, Strategy
from dbt_gate.publish.views import views_to_publish
from dbt_gate.queue.upkeep import Queues
from dbt_gate.session import Session, check_setup


def enforce(
    session: Session,
    dbt_runs: Sequence[Invocation],
    policy: Policy,
    only: Sequence[str] = (),
    progress: Callable[[str], None] = lambda _: None,
    tried: Set[str] = frozenset(),
) -> Outcome:
    """A product that needs a stale follower is left for later, in `Outcome.deferred`. The job has `tried` to build some."""
    project, graph = session.project, session.project.graph
    check_setup(session)
    given, foreign = results_of(dbt_runs, graph, project.target)
    if foreign and not given:
        raise GateError(f"These results are about other tables than those of the target {project.target}. Pass the run's --target.")
    in_the_run = graph.products_touched_by(given.keys() | foreign | {node for run in dbt_runs for node in left_out_by(run, graph)})
    products = [project.product(name) for name in dict.fromkeys(only or in_the_run)]
    refuse_unknown_allowances(products, policy)
    given = _with_definitions(session, given, dbt_runs)
    stamps = read_stamps(session.engine, [model for product in products for model in product.stamped])

    # Even with nothing to decide: with one task a model, a later invocation finishes the product.
    with nullcontext() if policy.dry_run else session.store.locked():
        if not policy.dry_run:
            record_results(session.store, given, graph.evidence_of(graph.scopes.values()))
        if project.on_dbt_2:
            failed = [node for node, result in given.items() if result.status == "error" and node in graph.nodes]
            drop_scratch_of(session.engine, [project.model(node) for node in failed if graph.nodes[node].gated])
        stale = stale_among(note_followers(session, dbt_runs, record=not policy.dry_run)) & (graph.followers | (graph.late - tried))
    if not products and (graph.followers | graph.views_between).isdisjoint(given):
        raise GateError("There is nothing to decide: the run has no model or test of any product. Check its --select.")
    deferred = [product.name for product in products if not stale.isdisjoint(product.scope.lineage) and not _has_mistakes(product)]

    compiled = {node: sql for run in dbt_runs for node, sql in run.compiled.items()}
    enforcer = Enforcer(session, dbt_runs[-1], given, compiled, policy, progress, frozenset(in_the_run))
    # The command that lifts a guard is about a build that waits, whatever has run since.
    decidable = {*in_the_run, *(only if policy.allow else ())}
    verdicts = [
        enforcer.settle(product) if product.name in decidable else unrecorded(product, doubt("The run has none of its models or tests."))
        for product in in_order([product for product in products if product.name not in deferred], stamps)
    ]
    return Outcome(
        invocation_id=dbt_runs[-1].invocation_id,
        verdicts=tuple(sorted(verdicts, key=lambda verdict: verdict.product)),
        dry_run=policy.dry_run,
        target=project.target,
        deferred=tuple(deferred),
    )


def _with_definitions(session: Session, given: dict[str, Result], dbt_runs: Sequence[Invocation]) -> dict[str, Result]:
    """Where a run left no manifest, its builds may show that no test has changed since."""
    project, graph = session.project, session.project.graph
    undefined = [node for node, result in given.items() if node in graph.tests and not result.definition]
    if not undefined:
        return given
    stamped = {model.id: model for name in graph.products_touched_by(given.keys()) for model in project.product(name).stamped}
    stamps = sorted(read_stamps(session.engine, stamped.values()).values(), key=lambda stamp: stamp.finished_at)
    of_the_runs = [stamp for stamp in stamps if stamp.invocation_id in {run.invocation_id for run in dbt_runs}]
    if {stamp.digest_of_tests for stamp in of_the_runs or stamps[-1:]} != {project.dialect.call("digest_of_tests")}:
        return given
    return given | {node: replace(given[node], definition=graph.tests[node].definition) for node in undefined}


def refuse_unknown_allowances(products: Sequence[Product], policy: Policy) -> None:
    tests = [test for product in products for test in (*product.tests, *product.watched)]
    known = {*ALLOWABLE, *(name for test in tests for name in names_to_allow(test))}
    for name in sorted(policy.allow - known):
        if any(name in (test.node.name, test.node.check) for test in tests if test.rule):
            raise GateError(f"`{name}` can never be allowed: it decides which rows are published. Mend the rows, or change the rule.")
        raise unknown("guard or test to allow", name, known)


def _tables_changed_by(product: Product) -> list[Table]:
    return [table for model, publish in product.published for table in (publish.table, model.candidate) if table]


def _has_mistakes(product: Product) -> bool:
    return any(model.mistakes for model in product.models.values())


def unrecorded(product: Product, why: Objection) -> Verdict:
    command = product.rebuild_command(None)
    verdict = Verdict(product.name, None, (), (why,), unique_ids=tuple(sorted(product.scope.own)), owner=product.owner)
    return replace(verdict, headline="No decision is recorded.", rebuild_command=command)


@dataclass
class Enforcer:
    session: Session
    run: Invocation
    given: Mapping[str, Result]
    #: The SQL behind those results.
    compiled: Mapping[str, str]
    policy: Policy
    progress: Callable[[str], None]
    #: The products that the run touched.
    in_the_run: Set[str]
    #: The builds that a dry run would have published so far.
    would_publish: set[str] = field(default_factory=set)
    #: The products that it would have held.
    would_hold: set[str] = field(default_factory=set)

    def settle(self, product: Product) -> Verdict:
        """Trouble with one product undoes all of its transaction, and leaves the others to be decided."""
        strategy = strategy_for(self.session.store)
        try:
            return self.transact(strategy, product)
        except DatabaseError as error:
            again = product.graph.command("enforce")
            refusal = doubt(f"{error} Then run `{again}` again: it finishes the job, or says that it is done.", rebuild=False)
        except HoldError as error:
            refusal = hold(str(error))
        except GateError as error:
            return unrecorded(product, doubt(str(error), rebuild=False))
        # The first strategy has noted work that is now undone.
        with suppress(GateError):
            return self.transact(strategy_for(self.session.store), product, refusal)
        return unrecorded(product, refusal)

    def transact(self, strategy: Strategy, product: Product, *known: Objection) -> Verdict:
        """With objections that are `known` beforehand, it only records them."""
        store, engine = self.session.store, self.session.engine
        causes = causes_of(self.session, product, self.given)
        undated = undated_in_plain_models(self.session, product, self.given, self.compiled)
        if not self.policy.dry_run:
            engine.reclaim_space([publish.table for _, publish in product.published])
        with engine.computing_for(product), store.locked(keep=not self.policy.dry_run), ExitStack() as survey:
            policy = with_allowances(store, product.name, self.policy.of(product.name))
            if not policy.dry_run:
                strategy.recover(product.name)
            evidence = gather(store, product, self.session.project.clock, self.run.invocation_id, self.given, self.run.results)
            evidence = self.with_other_products(product, replace(evidence, undated=undated))
            verdict = decide(product, evidence, policy, real_now(), self.would_publish)
            verdict = verdict.objecting(*upgrade_objections(store, product, evidence, policy), *known)
            verdict = with_causes(verdict, product, causes)

            queues = Queues(engine, product, evidence, verdict.window, self.session.project.queue_limit)
            if earlier := runs.publish_of(store, product.name, verdict.publish_id):
                verdict = verdict.objecting(doubt(f"This build was already published, at {earlier.decided_at:%Y-%m-%d %H:%M} UTC."))
                verdict = replace(verdict, repeated=True)
            else:
                verdict = verdict.finding(*queues.overdue(publishing=verdict.publish))

            survey.enter_context(engine.surveying(_tables_changed_by(product) if verdict.publish else []))
            planned = Plan()
            if verdict.publish and product.publishes:
                self.progress(f"{product.name}: comparing with what readers have")
                planned = plan(strategy, product, evidence, verdict.window, policy)
            verdict = replace(verdict.objecting(*planned.objections), impacts=tuple(planned.impacts))
            verdict = verdict.finding(*privacy_findings(product, store.table("runs").schema, engine.heirs_of_gate_schema()))
            readers = read_readers(store, product)
            served = readers.served(verdict.window)
            held_days = readers.held_days(but=verdict.window)
            verdict = with_way_out(self.session, product, verdict, held_days, self.in_the_run)
            if verdict.publish:
                notes = notes_on(evidence, policy, planned.unchanged(verdict.window))
                notes += [*queues.late_row_notes(evidence.stamps), *notes_on_lacking(product, held_days)]
            else:
                notes = [] if verdict.repeated else notes_on_hold(product, evidence)
            verdict = replace(verdict, headline=headline(verdict, product, served, policy.dry_run, notes))

            hooks = Hooks(engine)
            if not policy.dry_run:
                verdict = replace(verdict, run_id=runs.next_run_id(store))
                record = record_of(store, strategy, product, evidence, verdict, policy, served)
                hooks = self.carry_out(strategy, product, evidence, verdict, planned, queues, record)
                survey.close()
                hooks.before_commit()
        strategy.tidy_up()
        if policy.dry_run and verdict.publish:
            self.would_publish |= {stamp.build_id for stamp in evidence.all_stamps.values()}
        elif policy.dry_run and verdict.decision is Decision.hold:
            self.would_hold.add(product.name)
        failures = hooks.after_commit()
        failed = tuple(f"the post-hooks of {label}" for label in failures)
        return replace(verdict, headline=" ".join([verdict.headline, *failures.values()]), failed=failed)

    def with_other_products(self, product: Product, evidence: Evidence) -> Evidence:
        store, graph = self.session.store, product.graph
        compared = {node for nodes in graph.tested_against(product.name).values() for node in nodes}
        read = {str(graph.nodes[node].product) for node in product.scope.lineage | compared if graph.nodes[node].published} - {product.name}
        return replace(
            evidence,
            compared_with=unpublished_builds(store, map(self.session.project.model, compared)) if compared else {},
            held_products=frozenset(name for name in read if name in self.would_hold or runs.is_held(store, name)),
        )

    def carry_out(
        self, strategy: Strategy, product: Product, evidence: Evidence, verdict: Verdict, planned: Plan, queues: Queues, record: Record
    ) -> Hooks:
        """Give the hooks that are to run."""
        store, engine, run_id = self.session.store, self.session.engine, record.entry.run_id
        store.create()
        hooks = Hooks(engine)
        queues.update(run_id, publishing=verdict.publish)
        if verdict.publish:
            self.progress(f"{product.name}: publishing")
            changes = planned.publications(run_id, evidence, verdict.window)
            views = views_to_publish(engine, product, evidence, planned.views, run_id)
            publications = [*(publication for _, publication in changes), *views.publications]
            record = with_retention(store, product, record, publications, self.session.project.steps_kept)
            strategy.publish(changes, views, with_other_days(record, [change for change, _ in changes]))
            hooks = hooks_of(engine, product, evidence, [change for change, _ in changes], views)
            mark_cleared_views_stale(strategy, product.graph)
        else:
            strategy.note(record)
        queues.scrub(store, run_id, published=verdict.publish)
        return hooks
