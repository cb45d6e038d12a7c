"""A product's nodes as selectors, for an orchestrator that gives each a task."""

from dbt_gate.dbt.selection import selectors_of
from dbt_gate.facts import Json
from dbt_gate.facts.product import Product
from dbt_gate.followers.ledger import buildable


def listing_of(product: Product) -> Json:
    graph, nodes = product.graph, product.graph.nodes
    published = sorted(node for node in product.scope.own if nodes[node].published)
    needed = [node for node in product.needed if nodes[node].materialized != "source"]
    return {
        "name": product.name,
        "published": published,
        "build": selectors_of(graph, buildable(graph, needed)),
        "followers": selectors_of(graph, buildable(graph, graph.followers_of(published))),
    }
