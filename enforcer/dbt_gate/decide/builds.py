"""Was every required model built, whole, lately, and under the rules now in the project?"""

from collections.abc import Iterator
from datetime import datetime

from dbt_gate.facts.evidence import Evidence, Result
from dbt_gate.facts.graph import Graph
from dbt_gate.facts.product import Model, Product
from dbt_gate.facts.stamp import Stamp
from dbt_gate.facts.verdict import Objection, doubt, hold


def build_objections(product: Product, evidence: Evidence, oldest: datetime, tests_failed: bool, dry_run: bool) -> Iterator[Objection]:
    for model in product.models.values():
        broken = broken_result(model, evidence)
        yield from map(hold, model.mistakes)
        # Other products' models are built on their own schedules, and what readers have already does not grow old.
        limit = oldest if model.id in product.scope.own and not evidence.is_published(model.id) else None
        if broken and broken.status == "skipped" and tests_failed:
            # The failed test is the cause, and its finding says so.
            yield hold(None)
        elif model.mistakes:
            continue
        elif broken:
            yield from map(hold, why_broken(model.label, broken))
        elif model.id in evidence.overwritten:
            continue
        elif model.node.gated or (model.publish and model.id in product.scope.own):
            yield from gated_objections(product, model, evidence, limit, dry_run)
        else:
            yield from plain_objections(model, evidence, limit)

    # dbt does not always skip the children of a failure, but where it did, this is the cause.
    if any(broken_result(model, evidence) for model in product.models.values()):
        for node in sorted(product.scope.lineage - product.scope.required):
            if node in evidence.given and evidence.results[node].status == "error":
                yield from map(hold, why_broken(product.graph.nodes[node].label, evidence.results[node]))


def broken_result(model: Model, evidence: Evidence) -> Result | None:
    """The model's newest result, if it errored or was skipped. A gated model's stamp is a result too."""
    result, stamp = evidence.results.get(model.id), evidence.stamp_of(model.id)
    if result is None or not result.broke or result.doubt:
        return None
    built_since = stamp is not None and stamp.finished_at > result.finished_at
    return None if built_since else result


def current_stamps(product: Product, evidence: Evidence) -> dict[str, Stamp]:
    built = [model for model in product.gated if model.id in evidence.stamps]
    return {model.id: evidence.stamps[model.id] for model in built if not broken_result(model, evidence)}


def why_broken(label: str, result: Result) -> tuple[str, ...]:
    if result.status == "skipped":
        return (f"dbt skipped {label}.",)
    return result.mistakes or (f"{label} ended in an error. The text is in dbt's log, logs/dbt.log.",)


def plain_objections(model: Model, evidence: Evidence, oldest: datetime | None) -> Iterator[Objection]:
    result = evidence.results.get(model.id)
    if result and result.doubt:
        yield doubt(f"{model.label} {result.doubt}.")
    elif model.node.live:
        return
    elif result is None:
        yield doubt(f"There is no result for {model.label}. If another invocation built it, pass its run_results.json with --results.")
    elif oldest and result.finished_at <= oldest:
        yield too_old(model, result.finished_at)


def gated_objections(product: Product, model: Model, evidence: Evidence, oldest: datetime | None, dry_run: bool) -> Iterator[Objection]:
    """For a gated model, or a published view."""
    stamp, result = evidence.stamp_of(model.id), evidence.results.get(model.id)
    if stamp is None or stamp.candidate != str(model.candidate) or (model.node.gated and model.id not in evidence.candidate_rows):
        yield doubt(f"{model.label} has no gated build in this warehouse.")
        return
    if stamp.trial:
        yield doubt(f"{model.label} was built under --empty or --sample, which never publishes.")
        return
    if stamp.dry and not (dry_run and stamp.invocation_id == evidence.invocation_id):
        yield doubt(f"{model.label} was last built by a dry run, which never publishes.")
        return

    if _is_another_runs(model, stamp, evidence):
        yield doubt(f"The {model.label} in the warehouse is not the one that this run built. Enforce the run that built it.")
    elif result and result.invocation_id == stamp.invocation_id and result.doubt:
        yield doubt(f"{model.label} {result.doubt}.")
    if oldest and stamp.finished_at <= oldest:
        yield too_old(model, stamp.finished_at)

    if model.publish and not evidence.is_published(model.id):
        if stamp.publish is None or stamp.publish.declared != model.publish.declared:
            yield doubt(f"The SQL or config of {model.label} has changed since it was built.")
        elif model.node.has_post_hooks and stamp.invocation_id != evidence.invocation_id and stamp.publish.vars != evidence.vars:
            yield doubt(f"{model.label} was built with other --vars than its post-hooks would see now. Give `enforce` the same.")
    if model.node.gated:
        yield from _batch_objections(model, stamp, product.graph, evidence.candidate_rows[model.id])


def _batch_objections(model: Model, stamp: Stamp, graph: Graph, found: int) -> Iterator[Objection]:
    if stamp.fingerprints != model.fingerprints:
        yield doubt(f"The rules of {model.label} have changed since it was built.")
    counts = stamp.counts
    if not counts.add_up:
        yield doubt(f"The counts of {model.label} do not add up.")
    if found != counts.accepted:
        yield doubt(f"{model.label} has {found:,} rows, but its build accepted {counts.accepted:,}. A hook or a person changed it.")
    if stamp.repairs.unmatched:
        listing = graph.command(f"quarantine repairs {model.label}")
        yield hold(
            f"{stamp.repairs.unmatched:,} repairs of {model.label} match no row of this build, so publishing would lose their rows. "
            f"If the raw rows have been mended, withdraw the repairs: `{listing}` lists them."
        )


def stale_for_hooks(product: Product, evidence: Evidence) -> Iterator[Objection]:
    """A post-hook may assume that its batch is fresh, as when it empties a landing table."""
    for model, _ in (*product.published, *product.views):
        stamp = evidence.stamp_of(model.id)
        if model.node.has_post_hooks and stamp and stamp.build_id in evidence.held_builds and not evidence.is_published(model.id):
            yield hold(f"This build of {model.label} was held, and it has post-hooks, so it must be built again.")


def _is_another_runs(model: Model, stamp: Stamp, evidence: Evidence) -> bool:
    """Whether another job has rebuilt the model since this run built it."""
    if model.id in evidence.ran:
        return stamp.invocation_id != evidence.invocation_id
    result = evidence.results.get(model.id)
    return result is not None and result.invocation_id != stamp.invocation_id and result.finished_at > stamp.finished_at


def too_old(model: Model, built_at: datetime) -> Objection:
    return doubt(f"{model.label} was built at {built_at:%Y-%m-%d %H:%M} UTC, longer ago than --max-age.")
