"""Was each build made from what the warehouse holds now?"""

from collections.abc import Iterator, Set

from dbt_gate.facts.evidence import Evidence, Result
from dbt_gate.facts.graph import Node
from dbt_gate.facts.product import Model, Product
from dbt_gate.facts.publication import Publication
from dbt_gate.facts.stamp import Mark, Stamp
from dbt_gate.facts.verdict import Objection, doubt, hold


def lineage_objections(product: Product, evidence: Evidence) -> Iterator[Objection]:
    labels = {node: model.label for node, model in product.models.items()}
    for node, stamp in evidence.stamps.items():
        for parent, build_id in stamp.parents.items():
            if parent not in evidence.stamps or evidence.stamps[parent].build_id != build_id:
                yield doubt(f"{labels[node]} was built from another build of {labels.get(parent, parent)} than the one in the warehouse.")

    # A plain table has no stamp, so only the order of events ties it to its neighbours.
    for node in product.models:
        parent_build = _build_of(node, product, evidence)
        for reader in sorted(product.readers_of(node, through_tables=False)):
            build = _build_of(reader, product, evidence)
            tied_by_stamps = node in evidence.stamps and reader in evidence.stamps
            if parent_build and build and build.started_at < parent_build.finished_at and not tied_by_stamps:
                yield doubt(f"{labels[reader]} was last seen built before its parent {labels[node]}, so it holds an earlier batch.")


def _build_of(node: str, product: Product, evidence: Evidence) -> Stamp | Result | None:
    """What made the rows that a table holds."""
    if node in evidence.stamps:
        return evidence.stamps[node]
    result = evidence.results.get(node)
    return result if result and not result.broke and not product.graph.nodes[node].live else None


def read_objections(product: Product, evidence: Evidence, as_if_published: Set[str]) -> Iterator[Objection]:
    """Builds that read a published table: their own history, or a parent's."""
    stamps = evidence.all_stamps
    for node, model in product.models.items():
        stamp, own = stamps.get(node), evidence.publications.get(node)
        if stamp and own and own.build_id == stamp.build_id:
            continue
        if stamp and own and own.taken_back == stamp.build_id:
            yield doubt(f"This build of {model.label} was published and rolled back. A build is published once.")
        elif stamp and stamp.is_overtaken_by(own):
            yield doubt(f"{model.label} was built before its table was rolled back.")

        build = stamp or evidence.results.get(node)
        for mark in build.marks if build else ():
            if mark.read in product.graph.nodes:
                yield from _objections_to_read(product, model, mark, evidence, as_if_published)


def _objections_to_read(product: Product, model: Model, mark: Mark, evidence: Evidence, as_if_published: Set[str]) -> Iterator[Objection]:
    read = product.graph.nodes[mark.read or ""]
    publication = evidence.publications.get(read.id)
    if mark.build_id and read.id not in product.scope.own:
        if mark.build_id not in as_if_published and not is_published_as_read(mark, publication):
            yield _waiting(f"{model.label} read", read, product, evidence)
        return

    stamp = evidence.stamp_of(model.id)
    went_into_it = stamp is not None and publication is not None and stamp.build_id in publication.builds
    if mark.version != (publication.version if publication else 0) and not went_into_it:
        yield doubt(f"{model.label} read the published {read.label}, which has changed since.")


def comparison_objections(product: Product, evidence: Evidence, as_if_published: Set[str]) -> Iterator[Objection]:
    """A test that passed on another product's next version says nothing of what readers have, until that is published."""
    for test_id, nodes in product.graph.tested_against(product.name).items() if evidence.compared_with else ():
        test, result = product.graph.tests[test_id], evidence.results.get(test_id)
        for node in sorted(nodes & evidence.compared_with.keys()):
            stamp = evidence.compared_with[node]
            ran_on_it = result is not None and result.finished_at > stamp.finished_at and all(mark.read != node for mark in result.marks)
            if ran_on_it and stamp.build_id not in as_if_published:
                reader = f"The test {test.check} on {product.graph.nodes[test.subjects[0]].label} read"
                yield _waiting(reader, product.graph.nodes[node], product, evidence)


def _waiting(reader: str, read: Node, product: Product, evidence: Evidence) -> Objection:
    """A product that waits for a held one is held too, since enforcing again cannot help."""
    text = f"{reader} {read.label} as it would be published, and {read.product} has not published that. {_way_on(product, read)}"
    return hold(text) if read.product in evidence.held_products else doubt(text)


def _way_on(product: Product, read: Node) -> str:
    other = product.graph.scopes.get(read.product or "")
    if other and any(model.id in other.required for model, _ in product.published):
        return f"{product.name} and {read.product} each read the other, so neither can go first. Make them one product."
    if product.has_post_hooks:
        return "Once it has, rebuild this one."
    return f"Once it has: `{product.graph.command(f'enforce --product {product.name}')}`."


def is_published_as_read(mark: Mark, publication: Publication | None) -> bool:
    if publication is None:
        return False
    return publication.build_id == mark.build_id and mark.version in (publication.version, publication.previous_version)
