"""What must a rebuild be given, so that nothing which an unpublished run was asked for is lost?"""

from collections.abc import Sequence

from dbt_gate.decide.builds import broken_result
from dbt_gate.decide.windows import holds_one_window
from dbt_gate.facts.evidence import Evidence
from dbt_gate.facts.product import Product
from dbt_gate.facts.stamp import Periods
from dbt_gate.facts.verdict import Finding


def awaits_full_refresh(node: str, product: Product, evidence: Evidence) -> bool:
    """Whether a model that keeps history was given --full-refresh, and nothing has been published since."""
    model, stamp, result = product.graph.nodes[node], evidence.stamps.get(node), evidence.results.get(node)
    publish = product.models[node].publish if node in product.models else None
    keeps_history = model.incremental or (publish is not None and publish.mode in ("merge", "append"))
    if not keeps_history or not model.refreshes or model.calls_in_window or evidence.is_published(node):
        return False
    if publish and holds_one_window(node, product, evidence):
        return False
    if stamp and stamp.publish and ((stamp.plan.full_refresh and stamp.plan.had_history) or (stamp.held and stamp.held.full_refresh)):
        return True
    asked_at = result.refresh_asked_at if result else None
    published_at = evidence.last_published_at
    return asked_at is not None and (published_at is None or asked_at > published_at)


def options_to_rebuild(product: Product, evidence: Evidence, findings: Sequence[Finding] = ()) -> list[str]:
    return _refresh_options(product, evidence, findings) or _period_options(product, evidence)


def _refresh_options(product: Product, evidence: Evidence, findings: Sequence[Finding]) -> list[str]:
    """The flag is for a whole command, and would cost any other model its history. So the two kinds are built in turn."""
    graph, nodes = product.graph, product.graph.nodes
    asked = {node for node in product.needed if awaits_full_refresh(node, product, evidence)}
    if not asked & product.scope.own:
        return []
    growing = {model.id for model in product.gated if model.publish and model.publish.mode != "replace"}
    others = {node for node in product.needed - asked if (nodes[node].incremental or node in growing) and nodes[node].refreshes}
    if not others:
        return ["--full-refresh"]

    above = graph.with_ancestors(asked)
    failed = {node for each in findings if each.outcome == "fail" and (test := graph.any_test(each.test)) for node in test.subjects}
    if failed.isdisjoint(above) and all(_is_refreshed(node, product, evidence) for node in asked & product.models.keys()):
        return ["--exclude", *sorted(f"+{nodes[node].selector}" for node in asked)]
    return ["--full-refresh", "--exclude", *sorted(nodes[node].selector for node in others)]


def _is_refreshed(node: str, product: Product, evidence: Evidence) -> bool:
    stamp = evidence.stamps.get(node)
    return not broken_result(product.models[node], evidence) and (stamp is None or stamp.plan.whole)


def _period_options(product: Product, evidence: Evidence) -> list[str]:
    """The periods that a microbatch's `lookback` would not reach."""
    spans: list[Periods] = []
    for model, _ in product.published:
        stamp = evidence.stamps.get(model.id)
        if stamp and stamp.publish and stamp.plan.periods and not evidence.is_published(model.id):
            held = stamp.held and stamp.held.periods
            spans += [stamp.plan.periods, held] if held else [stamp.plan.periods] if stamp.plan.periods.given else []
    if not spans:
        return []
    return ["--event-time-start", min(span.start for span in spans), "--event-time-end", max(span.end for span in spans)]
