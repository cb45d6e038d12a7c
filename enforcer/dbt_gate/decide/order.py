"""In which order can products all publish?"""

from collections.abc import Mapping, Sequence
from graphlib import CycleError, TopologicalSorter

from dbt_gate.facts.product import Product
from dbt_gate.facts.stamp import Stamp


def in_order(products: Sequence[Product], stamps: Mapping[str, Stamp]) -> list[Product]:
    """A product that read another's `as_published` comes after it, and one that read its `published` before."""
    by_name = {product.name: product for product in products}
    order: TopologicalSorter[str] = TopologicalSorter(dict.fromkeys(by_name, ()))
    for product in products:
        for mark in (mark for node in product.scope.own & stamps.keys() for mark in stamps[node].marks):
            read = product.graph.nodes.get(mark.read or "")
            if read and read.product in by_name and read.product != product.name:
                later, earlier = (product.name, read.product) if mark.build_id else (read.product, product.name)
                order.add(later, earlier)
    try:
        return [by_name[name] for name in order.static_order()]
    except CycleError:
        # No order suits all. Those that read what has changed by their turn are refused then.
        return list(products)
