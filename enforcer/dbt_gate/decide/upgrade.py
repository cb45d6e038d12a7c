"""Under format 1, ref() gave a published parent's batch. Does a model rely on that?"""

from collections.abc import Iterator

from dbt_gate.decide.guards import unless_allowed
from dbt_gate.facts.evidence import Evidence
from dbt_gate.facts.product import Model, Product
from dbt_gate.facts.verdict import Objection, Policy


def upgrade_objections(product: Product, evidence: Evidence, policy: Policy) -> Iterator[Objection]:
    for model in readers_of_history(product) if evidence.awaits_upgrade else ():
        parents = ", ".join(product.graph.nodes[parent].label for parent in model.histories_read)
        harm = (
            f"{model.label} reads {parents} through ref(), which gave one batch before the upgrade and now gives all of history. "
            "For the batch, write `dbt_gate.batch(ref(...))` and rebuild"
        )
        yield from unless_allowed("upgrade", harm, product, evidence, policy)


def readers_of_history(product: Product) -> list[Model]:
    """A follower that is built whole only gains by the change, but an incremental one would add all of history each night."""
    required = [model for model in product.models.values() if model.id in product.scope.own or not model.node.published]
    return [model for model in (*required, *product.incremental_followers) if model.histories_read]
