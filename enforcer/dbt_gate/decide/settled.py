"""What another product has published, or rolled back, is that product's to answer for."""

from dataclasses import replace

from dbt_gate.facts.evidence import Evidence
from dbt_gate.facts.graph import reachable
from dbt_gate.facts.product import Product


def without_settled(product: Product, evidence: Evidence) -> tuple[Product, Evidence]:
    """Leave out the other products' models that have no build waiting, and what lies above them.

    A build's marks still say which version of each it read.
    """
    scope, nodes = product.scope, product.graph.nodes

    def is_settled(node: str) -> bool:
        if not nodes[node].gated:
            return all(is_settled(table) for table in product.graph.published_above(node) if nodes[table].gated)
        stamp = evidence.stamps.get(node)
        return stamp is not None and not stamp.trial and not stamp.is_pending(evidence.publications.get(node))

    def parents(child: str) -> list[str]:
        in_lineage = [parent for parent in nodes[child].parents if parent in scope.lineage]
        return [parent for parent in in_lineage if not (product.reads_as_published(child, parent) and is_settled(parent))]

    kept = frozenset(reachable(scope.own, parents))
    if kept == scope.lineage:
        return product, evidence
    stamps = {
        node: replace(stamp, parents={parent: build for parent, build in stamp.parents.items() if parent not in scope.lineage - kept})
        for node, stamp in evidence.stamps.items()
        if node in kept
    }
    rest = replace(
        product,
        scope=replace(scope, required=scope.required & kept, lineage=kept),
        models={node: model for node, model in product.models.items() if node in kept},
        tests=tuple(test for test in product.tests if not kept.isdisjoint(test.node.subjects)),
        watched=tuple(test for test in product.watched if not kept.isdisjoint(test.node.subjects)),
    )
    return rest, replace(evidence, stamps=stamps)
