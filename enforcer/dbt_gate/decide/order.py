"""In which order can products all publish?"""

from collections.abc import Mapping, Sequence
from graphlib import CycleError, TopologicalSorter

from dbt_gate.facts.product import Product
from dbt_gate.facts.stamp import Mark, Stamp


def in_order(products: Sequence[Product], stamps: Mapping[str, Stamp]) -> list[Product]:
    """A product that read another's next version comes after it, and one that read its published table before."""
    by_name = {product.name: product for product in products}
    order: TopologicalSorter[str] = TopologicalSorter(dict.fromkeys(by_name, ()))
    for product in products:
        for nodes in product.graph.tested_against(product.name).values():
            order.add(product.name, *{str(product.graph.nodes[node].product) for node in nodes} & by_name.keys())
        for mark in _marks_of(product, stamps):
            read = product.graph.nodes.get(mark.read or "")
            if read is None or read.product not in by_name or read.product == product.name:
                continue
            if mark.build_id:
                order.add(product.name, read.product)
            else:
                order.add(read.product, product.name)
    try:
        return [by_name[name] for name in order.static_order()]
    except CycleError:
        # No order suits all. Those that read what has changed by their turn are refused then.
        return list(products)


def _marks_of(product: Product, stamps: Mapping[str, Stamp]) -> list[Mark]:
    """Another product's published models answer for what they read themselves."""
    models = [model for model in product.stamped if model.id in product.scope.own or not model.node.published]
    return [mark for model in models if model.id in stamps for mark in stamps[model.id].marks]
