"""What a hold touches: all that reads a product's tables, with who owns it."""

from dataclasses import dataclass

from dbt_gate.dbt.project import Project
from dbt_gate.facts.product import Product


@dataclass(frozen=True)
class Reader:
    #: "product", "follower" or "exposure".
    kind: str
    name: str
    owner: str | None


def readers_below(project: Project, product: Product) -> list[Reader]:
    """Exposures first, since people look at them, then products and followers."""
    graph = project.graph
    reached = graph.with_descendants(product.scope.own, graph.nodes.keys())
    below = reached - product.scope.own
    exposures = [Reader("exposure", each.label, each.owner) for each in graph.exposures_below(product.scope.own)]

    others = [project.product(name) for name, scope in graph.scopes.items() if name != product.name and not below.isdisjoint(scope.own)]
    products = [Reader("product", other.name, other.owner) for other in others]

    in_products = {node for other in others for node in other.scope.own}
    followers = [node for node in (below & graph.followers) - in_products if graph.nodes[node].materialized != "ephemeral"]
    models = [Reader("follower", graph.nodes[node].label, project.model(node).owner) for node in followers]
    return [reader for group in (exposures, products, models) for reader in sorted(group, key=lambda reader: reader.name)]
